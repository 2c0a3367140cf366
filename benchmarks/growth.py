"""Every command's first run on a small input, a usual one and ten times that."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Sequence
from itertools import chain

from agenttop.demo.actor import Actor
from agenttop.demo.script import Script
from benchmarks.commands import LIMITS, spawn_event
from benchmarks.corpus import Simulated
from benchmarks.inputs import Inputs
from benchmarks.load import work
from benchmarks.timing import AGENTTOP, Job, Timing, median, report

EXPORTS = ("export --format markdown", "export --format otlp")
DESIGN = ("types", "lint", "plan planner")
USAGES = tuple(f"usage --by {row}" for row in ("type", "model", "depth", "session", "day"))
COMMANDS = ("tree", "profile", "profile --all", "files", "trace the", "sessions", *USAGES, *DESIGN, *EXPORTS, "guard")
_RUNS, _ENOUGH_SECONDS = 3, 0.8


def first_run(corpus: Simulated, command: str) -> Job:
    if command == "guard":
        return Job([AGENTTOP, "guard", *chain(*LIMITS.values())], corpus.forget, spawn_event(corpus))
    session = (
        [corpus.session] if command.startswith(("tree", "export", "files", "trace")) or command == "profile" else []
    )
    return Job([AGENTTOP, *command.split(), *session], corpus.forget)


def _time(corpus: Simulated, command: str) -> Timing:
    """A slow command runs only once: this looks for factors, not percents."""
    job, timings = first_run(corpus, command), list[Timing]()
    while len(timings) < _RUNS and sum(timing.seconds for timing in timings) < _ENOUGH_SECONDS:
        timings.append(job.run(corpus))
    return median(timings)


def _table(
    inputs: Inputs, title: str, write: Callable[[Simulated, int], object], sizes: Sequence[int], commands: Sequence[str]
) -> None:
    corpora = [Simulated(inputs.scratch / f"growth-{size}") for size in sizes]
    for corpus, size in zip(corpora, sizes, strict=True):
        write(corpus, size)
    print()
    report(title, *(f"{size:,}" for size in sizes), "ten times takes")
    report("  transcripts", *(corpus.size for corpus in corpora))
    for command in commands:
        small, usual, large = (_time(corpus, command) for corpus in corpora)
        report(f"  {command}", small, usual, large, f"{large.seconds / usual.seconds:.1f}× the time")
    for corpus in corpora:
        shutil.rmtree(corpus.home)


def _project(corpus: Simulated, agents: int) -> None:
    corpus.define_team(others=agents // 5).add(agents=3, calls=8, sessions=agents // 5).add(agents, calls=4)


def _tangle(corpus: Simulated, definitions: int) -> None:
    names = ["planner", *(f"helper-{number}" for number in range(1, definitions))]
    for name in names:
        corpus.define(name, [other for other in names if other != name])
    corpus.add(agents=0, calls=2)


def _without_sidecars(corpus: Simulated, agents: int) -> None:
    corpus.main = Actor.main(corpus.begin(hours_ago=0, kind=Script), "Check every part.")
    corpus.main.think_seconds = 0.001
    for number in range(agents):
        corpus.main.spawn("worker", f"Part {number}", f"Check part {number}.").begin("Read", file_path="part.py")
    corpus.script.pending = [write for write in corpus.script.pending if write.path.suffix == ".jsonl"]
    corpus.go_live()


def _many_calls(corpus: Simulated, calls: int) -> None:
    corpus.add(agents=calls // 100 - 1, calls=100, result_bytes=500)


def _long_conversation(corpus: Simulated, calls: int) -> None:
    corpus.main = Actor.main(corpus.begin(hours_ago=24), "Go through the shop, file by file.")
    for _ in range(calls // 10):
        work(corpus.main, 10, 2000)
        corpus.main.answer("That part is sound.").hear("Go on.")
    corpus.script.play()


def every_command(inputs: Inputs) -> None:
    _table(inputs, "Agents, and a fifth as many sessions and definitions", _project, (5, 50, 500), COMMANDS)


def hard_cases(inputs: Inputs) -> None:
    reading = ("tree", "profile", "files", "trace the", *EXPORTS)
    _table(inputs, "Definitions that all name each other", _tangle, (3, 30, 300), DESIGN)
    _table(inputs, "Running agents with no sidecar", _without_sidecars, (30, 300, 3000), ("tree", "guard"))
    _table(inputs, "Calls in a session, about 100 to an agent", _many_calls, (300, 3000, 30_000), reading)
    _table(inputs, "Calls in one conversation with no subagents", _long_conversation, (100, 1000, 10_000), reading)
