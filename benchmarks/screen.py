"""How soon the screen shows things, and what it holds."""

from __future__ import annotations

import os
import statistics
import time
from bisect import bisect_left
from collections.abc import Sequence

from agenttop.demo.actor import Actor
from benchmarks.corpus import Corpus, Simulated
from benchmarks.inputs import Inputs
from benchmarks.load import work
from benchmarks.terminal import Terminal
from benchmarks.timing import duration, report

SOAK_SECONDS = float(os.environ.get("SOAK_SECONDS", 10))
_SETTLE_SECONDS = 1


def _spread(seconds: Sequence[float]) -> str:
    if len(seconds) < 2:
        return "too brief to measure"
    slow = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return f"median {duration(statistics.median(seconds))}, 95% within {duration(slow)}, of {len(seconds)}"


def _bare_app(corpus: Corpus) -> float:
    with Terminal(corpus, "bare") as terminal:
        return terminal.wait_for(bool).at - terminal.started


def _open(corpus: Corpus) -> tuple[float, ...]:
    """Seconds to the first paint, the first rows and the whole session, and then the memory."""
    with Terminal(corpus, corpus.session) as terminal:
        paints = terminal.wait_for(bool), terminal.wait_for(lambda paint: paint.requests > 0), terminal.loaded()
        time.sleep(_SETTLE_SECONDS)
        return *(paint.at - terminal.started for paint in paints), terminal.megabytes()


def opening(inputs: Inputs) -> None:
    corpus, bare_runs, first, again = inputs.session, [], [], []
    for _ in range(7):
        corpus.forget()
        for runs in (first, again):
            bare_runs.append(_bare_app(corpus))
            runs.append(_open(corpus))
    bare = statistics.median(bare_runs)
    print(f"\nThe screen opens a session of {corpus.size}")
    report("  a bare Textual app", duration(bare))
    for when, runs in (("first time", first), ("again", again)):
        *moments, megabytes = map(statistics.median, zip(*runs, strict=True))
        for moment, seconds in zip(("first paint", "first rows", "all of it"), moments, strict=True):
            report(f"  {moment}, {when}", duration(seconds), f"{seconds / bare:.2f}× a bare Textual app")
        report(f"  memory, {when}", f"{megabytes:.0f} MB")


def _work_now(actor: Actor) -> None:
    """One request and its result."""
    actor.now = time.time()
    work(actor, 1, 5000)
    actor.script.play()


def _delays(corpus: Corpus, writers: Sequence[Actor], a_second: int, seconds: int) -> list[float]:
    """From each write to the first paint that counts its request."""
    with Terminal(corpus, corpus.session) as terminal:
        before, written = terminal.loaded().requests, []
        start = time.monotonic() + _SETTLE_SECONDS
        for number in range(a_second * seconds):
            time.sleep(max(0, start + number / a_second - time.monotonic()))
            _work_now(writers[number % len(writers)])
            written.append(time.monotonic())
        terminal.wait_for(lambda paint: paint.requests >= before + len(written))
        paints = terminal.paints()
    counts = [paint.requests for paint in paints]
    return [paints[bisect_left(counts, before + number)].at - at for number, at in enumerate(written, 1)]


def frame(inputs: Inputs) -> None:
    crowd, busy = inputs.crowd
    print("\nFrom a write to the paint that shows it")
    report("  one agent among 5,000, three writes a second", _spread(_delays(crowd, [busy], 3, seconds=10)))
    corpus = Simulated(inputs.scratch / "writing").add(agents=0, calls=2)
    corpus.go_live()
    agents = [corpus.main.spawn("worker", f"Job {number}", "Work.") for number in range(20)]
    corpus.script.play()
    report("  20 agents, 100 writes a second in all", _spread(_delays(corpus, agents, 100, seconds=5)))


def keys(inputs: Inputs) -> None:
    corpus, busy = inputs.crowd
    corpus.forget()
    presses: list[tuple[str, float, int]] = []
    with Terminal(corpus, corpus.session) as terminal:

        def press(phase: str) -> None:
            cursor = 1 - len(presses) % 2
            presses.append((phase, terminal.press("j" if cursor else "k"), cursor))
            time.sleep(0.12)

        terminal.wait_for(lambda paint: paint.requests >= 0)
        while terminal.paints()[-1].loading:
            press("while loading")
        for _ in range(40):
            press("loaded")
        for _ in range(40):
            _work_now(busy)
            press("while an agent writes")
        time.sleep(_SETTLE_SECONDS)
        paints = terminal.paints()
    delays: dict[str, list[float]] = {}
    for phase, at, cursor in presses:
        shown = next((paint for paint in paints if paint.at > at and paint.cursor == cursor), paints[-1])
        delays.setdefault(phase, []).append(shown.at - at)
    print("\nFrom a key to its paint, among 5,000 agents")
    for phase, seconds in delays.items():
        report(f"  {phase}", _spread(seconds))


def idle(inputs: Inputs) -> None:
    corpus = Simulated(inputs.scratch / "idle").add(agents=500, calls=2)
    corpus.go_live()
    print("\nA live session of 500 agents stays open")
    with Terminal(corpus, corpus.session) as terminal:
        terminal.loaded()
        time.sleep(3)
        before, start = sum(terminal.process.cpu_times()[:2]), terminal.megabytes()
        time.sleep(SOAK_SECONDS)
        share = (sum(terminal.process.cpu_times()[:2]) - before) / SOAK_SECONDS
        report(
            f"  idle for {SOAK_SECONDS:.0f} s",
            f"{share:.1%} of a core",
            f"{start:.0f} to {terminal.megabytes():.0f} MB",
        )
        sizes, end = [], time.monotonic() + SOAK_SECONDS
        while time.monotonic() < end:
            next(corpus.config.rglob("agent-*.jsonl")).touch()
            for key in "jjprtajwdwd?\x1bo":
                terminal.press(key)
                time.sleep(0.15)
                sizes.append(terminal.megabytes())
        thirds = ", ".join(f"{sizes[len(sizes) * n // 3 - 1]:.0f}" for n in (1, 2, 3))
        report("  as long again under keys and touched files", f"{thirds} MB by thirds, at most {max(sizes):.0f}")
