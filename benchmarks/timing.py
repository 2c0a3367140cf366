"""How whole processes are timed, and how a figure is printed."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpus import Corpus

AGENTTOP = str(Path(sys.executable).with_name("agenttop"))
CCUSAGE = shutil.which(os.path.abspath(os.environ["CCUSAGE"]) if os.environ.get("CCUSAGE") else "ccusage")
# A child inherits its parent's peak memory, so a small process starts the command and reports on it.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
sys.exit(status != 0)
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.megabytes:.0f} MB"


class Job(NamedTuple):
    command: Sequence[str]
    before: Callable[[], object] = lambda: None
    stdin: bytes = b""

    def run(self, corpus: Corpus) -> Timing:
        self.before()
        measure = [sys.executable, "-S", "-c", _MEASURE, *self.command]
        done = subprocess.run(measure, cwd=corpus.project, env=corpus.env, input=self.stdin, capture_output=True)
        # The guard exits 0 whatever goes wrong, and says so only here.
        if done.returncode or (done.stderr and "guard" in self.command):
            sys.exit(f"{' '.join(self.command)} failed: {done.stderr.decode()}")
        return Timing(*map(float, done.stdout.split()))


BARE_PYTHON = Job([sys.executable, "-c", "pass"])


def ccusage_job() -> dict[str, Job]:
    if not CCUSAGE:
        return {}
    return {"ccusage": Job([CCUSAGE, "claude", "daily", "--offline", "--json"])}


def median(timings: Sequence[Timing]) -> Timing:
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def in_turns(corpus: Corpus, jobs: dict[str, Job], rounds: int) -> dict[str, Timing]:
    """Medians. Each round runs every job in order, so a drift in the machine's speed falls on all alike."""
    results = [{name: job.run(corpus) for name, job in jobs.items()} for _ in range(rounds)]
    return {name: median([result[name] for result in results]) for name in jobs}


def in_a_row(corpus: Corpus, jobs: dict[str, Job], times: int = 5) -> dict[str, Timing]:
    """Return the medians of each job run several times in a row, which suits ccusage better than taking turns."""
    return {name: median([job.run(corpus) for _ in range(times)]) for name, job in jobs.items()}


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def report(work: str, *figures: object) -> None:
    print(f"{work:<56}", "".join(f"{figure!s:<20} " for figure in figures).rstrip(), flush=True)


def compare(title: str, timings: dict[str, Timing], yardstick: str) -> None:
    print(f"\n{title}")
    for name, timing in timings.items():
        has_ratio = yardstick in timings and name != yardstick
        ratio = f"{timing.seconds / timings[yardstick].seconds:.2f}× {yardstick}" if has_ratio else ""
        report(f"  {name}", timing, ratio)
