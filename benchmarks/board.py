"""How soon the board draws, and what it takes to keep it open."""

from __future__ import annotations

import json
import os
import statistics
import time
from contextlib import suppress
from pathlib import Path

from agenttop.demo.actor import Actor
from agenttop.demo.script import Script
from benchmarks.corpus import Corpus, Simulated
from benchmarks.inputs import Inputs
from benchmarks.load import work, write_tree
from benchmarks.screen import SOAK_SECONDS
from benchmarks.terminal import Terminal
from benchmarks.timing import duration, report

SESSIONS, LIVE, PROJECTS = 600, 50, 12


class Watched(Terminal):
    """It goes by what reaches the terminal."""

    def __init__(self, corpus: Corpus, *arguments: str) -> None:
        self._output: list[tuple[float, bytes]] = []
        super().__init__(corpus, *arguments)

    def _drain(self) -> None:
        with suppress(OSError):
            while data := os.read(self._master, 1 << 16):
                self._output.append((time.monotonic(), data))
        os.close(self._master)

    def seconds_to(self, text: str) -> float:
        for _ in range(1200):
            before = b""
            for at, data in list(self._output):
                if text.encode() in before + data:
                    return at - self.started
                before = data[-100:]
            time.sleep(0.05)
        raise TimeoutError(f"the screen never showed {text!r}")

    def share_of_a_core(self, seconds: float) -> float:
        before = sum(self.process.cpu_times()[:2])
        time.sleep(seconds)
        return (sum(self.process.cpu_times()[:2]) - before) / seconds


def write_many(home: Path) -> tuple[Simulated, list[Actor]]:
    """Over ten days and several projects. Each live one has an agent in a call that began four minutes ago."""
    corpus, workers = Simulated(home), []
    (corpus.config / "sessions").mkdir(parents=True)
    for number in range(SESSIONS):
        (project := home / f"project-{number % PROJECTS}").mkdir(exist_ok=True)
        script = Script(corpus.config, project, time.time() - 600 - 1500 * max(0, number - LIVE + 1), number)
        main = write_tree(script, agents=3, calls=4)
        if number < LIVE:
            main.now = time.time() - 240
            workers.append(main.spawn("worker", "Run the tests", "Run the tests, and say which of them fail and why."))
            workers[-1].begin("Bash", command="make test")
            entry = {"pid": os.getpid(), "sessionId": script.session, "status": "busy", "tmux": f"0:@0.%{number}"}
            if os.path.exists("/proc/self/stat"):
                entry["procStart"] = Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]
            (corpus.config / "sessions" / f"{number}.json").write_text(json.dumps(entry))
        script.play()
    return corpus, workers


def _open(corpus: Corpus) -> tuple[float, float]:
    with Watched(corpus, "--all") as terminal:
        return terminal.seconds_to("make test"), terminal.seconds_to(f"of {SESSIONS}")


def board(inputs: Inputs) -> None:
    corpus, workers = write_many(inputs.scratch / "board")
    _open(corpus)
    bare_runs, first, again = [], [], []
    for _ in range(3):
        corpus.forget()
        for runs in (first, again):
            with Watched(corpus, "bare") as terminal:
                bare_runs.append(terminal.seconds_to("Hello"))
            runs.append(_open(corpus))
    bare = statistics.median(bare_runs)
    print(f"\nThe board opens {LIVE} live sessions among {SESSIONS}, {corpus.size}")
    report("  a bare Textual app", duration(bare))
    for when, runs in (("first time", first), ("again", again)):
        for moment, seconds in zip(
            ("first rows", "all of it"), map(statistics.median, zip(*runs, strict=True)), strict=True
        ):
            report(f"  {moment}, {when}", duration(seconds), f"{seconds / bare:.2f}× a bare Textual app")
    with Watched(corpus, "--all") as terminal:
        terminal.seconds_to(f"of {SESSIONS}")
        time.sleep(3)
        share = terminal.share_of_a_core(SOAK_SECONDS)
        report(f"  idle for {SOAK_SECONDS:.0f} s", f"{share:.1%} of a core", f"{terminal.megabytes():.0f} MB")
        shares = []
        for worker in workers:
            worker.now = time.time()
            work(worker, 1, 5000)
            worker.script.play()
            shares.append(terminal.share_of_a_core(0.2))
        report("  five writes a second, to each in turn", f"{statistics.mean(shares):.1%} of a core")
