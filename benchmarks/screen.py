"""The real screen, in a terminal of 160×45."""

from __future__ import annotations

import os
import pty
import statistics
import subprocess
import sys
import termios
import threading
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from agenttop.sim.actor import Actor
from benchmarks.commands import big_session, long_history
from benchmarks.corpus import Corpus, report
from benchmarks.load import work

SOAK_SECONDS = float(os.environ.get("SOAK_SECONDS", 60))


class Paint(NamedTuple):
    at: float
    requests: float
    loading: float
    cursor: float


class Terminal:
    def __init__(self, corpus: Corpus, *arguments: str) -> None:
        self._log = corpus.home / "paints"
        self._log.write_text("")
        self._master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (45, 160))
        command = [sys.executable, str(Path(__file__).with_name("probe.py")), str(self._log), *arguments]
        self.started = time.monotonic()
        self._child = subprocess.Popen(
            command, stdin=slave, stdout=slave, stderr=slave, cwd=corpus.project, env=corpus.env
        )
        self.process = psutil.Process(self._child.pid)
        os.close(slave)
        threading.Thread(target=self._drain, daemon=True).start()

    def _drain(self) -> None:
        with suppress(OSError):
            while os.read(self._master, 1 << 16):
                pass
        os.close(self._master)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._child.wait()

    def paints(self) -> list[Paint]:
        return [Paint(*map(float, line.split())) for line in self._log.read_text().split("\n")[:-1]]

    def wait_for(self, wanted: Callable[[Paint], object]) -> Paint:
        for _ in range(2400):
            if found := next(filter(wanted, self.paints()), None):
                return found
            time.sleep(0.05)
        raise TimeoutError("the screen never showed it")

    def press(self, key: str) -> float:
        at = time.monotonic()
        os.write(self._master, key.encode())
        return at

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6


def compile_bytecode(scratch: Path) -> None:
    """An installed program has been compiled, and compiling the price list alone takes 60 MB."""
    with Terminal(Corpus(scratch / "warm-up", 1, 3, 2, 100)) as terminal:
        terminal.wait_for(lambda paint: not paint.loading)


def _p95(seconds: Sequence[float]) -> str:
    return f"p95 {statistics.quantiles(seconds, n=20)[-1] * 1000:.0f} ms of {len(seconds)}"


def first_frame(scratch: Path) -> None:
    def seconds(*arguments: str) -> float:
        with Terminal(long_history(scratch), *arguments) as terminal:
            return terminal.wait_for(bool).at - terminal.started

    bare, ours = map(statistics.median, zip(*[(seconds("bare"), seconds()) for _ in range(8)][1:], strict=True))
    report("first frame, 600 sessions", f"{ours * 1000:.0f} ms, {ours / bare:.2f}× a bare app", "2×")


def write_to_screen(scratch: Path) -> None:
    corpus = Corpus(scratch / "writing", 1, 0, 2, 2000)
    corpus.main.now = time.time()
    agents = [corpus.main.spawn("worker", f"Job {number}", "Work.") for number in range(20)]
    corpus.script.play()
    with Terminal(corpus) as terminal:
        before, written = terminal.wait_for(lambda paint: not paint.loading).requests, []
        start = time.monotonic()
        for number in range(1500):  # Each is a request and its result: two lines or three.
            time.sleep(max(0, start + number / 100 - time.monotonic()))
            _work_now(agents[number % 20])
            written.append(time.monotonic())
        terminal.wait_for(lambda paint: paint.requests >= before + len(written))
        paints = terminal.paints()
    shown = (
        paints[bisect_left(paints, before + n, key=lambda paint: paint.requests)] for n in range(1, len(written) + 1)
    )
    delays = [paint.at - at for paint, at in zip(shown, written, strict=True)]
    report("write to screen, 20 agents, over 200 lines a second", _p95(delays), "250 ms")


def _work_now(actor: Actor) -> None:
    actor.now = time.time()
    work(actor, 1, 5000)
    actor.script.play()


def key_to_paint(scratch: Path) -> None:
    corpus = Corpus(scratch / "keys", 1, 5000, 8, 2000)
    corpus.main.now = time.time()
    busy = corpus.main.spawn("worker", "Still at work", "Work.")
    corpus.script.play()
    delays: dict[str, list[float]] = {"while loading": [], "loaded": [], "while an agent writes": []}
    for _ in range(3):
        with Terminal(corpus) as terminal:
            terminal.wait_for(lambda paint: paint.requests >= 0)
            presses: list[tuple[str, float, int]] = []
            while (after := sum(phase != "while loading" for phase, _, _ in presses)) < 60:
                loading = terminal.paints()[-1].loading and not after
                phase = "while loading" if loading else "loaded" if after < 30 else "while an agent writes"
                if after >= 30:
                    _work_now(busy)
                cursor = 1 - len(presses) % 2
                presses.append((phase, terminal.press("j" if cursor else "k"), cursor))
                time.sleep(0.12)
            time.sleep(1)
            paints = terminal.paints()
        for phase, at, cursor in presses:
            delays[phase] += [next((p.at for p in paints if p.at > at and p.cursor == cursor), paints[-1].at) - at]
    for phase, seconds in delays.items():
        report(f"key to paint, 5,000 agents, {phase}", _p95(seconds), "50 ms")


def idle(scratch: Path) -> None:
    corpus = big_session(scratch)
    corpus.script.start = time.time()
    corpus.script.register(time.time(), "idle")
    corpus.script.play()
    with Terminal(corpus) as terminal:
        terminal.wait_for(lambda paint: not paint.loading)
        time.sleep(3)
        before, start = sum(terminal.process.cpu_times()[:2]), terminal.megabytes()
        time.sleep(SOAK_SECONDS)
        share = (sum(terminal.process.cpu_times()[:2]) - before) / SOAK_SECONDS
        measured = f"{share:.2%} of a core, {start:.0f} to {terminal.megabytes():.0f} MB"
        report(f"idle for {SOAK_SECONDS:.0f} s, 500 agents, session live", measured, "1%, 150 MB")
        sizes, end = [], time.monotonic() + SOAK_SECONDS
        while time.monotonic() < end:
            next(corpus.config.rglob("agent-*.jsonl")).touch()
            for key in "jjprtajwdwd?\x1bo":
                terminal.press(key)
                time.sleep(0.15)
            sizes.append(terminal.megabytes())
        thirds = ", ".join(f"{sizes[len(sizes) * n // 3 - 1]:.0f}" for n in (1, 2, 3))
        report("  as long again under keys and rewrites", f"{thirds} MB by thirds, peak {max(sizes):.0f}", "no growth")
