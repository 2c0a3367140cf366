"""The simulated config folders that the benchmarks read, and how a command is timed on one."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from agenttop.sim.script import Script
from benchmarks.load import write_tree

AGENTTOP = str(Path(sys.executable).with_name("agenttop"))
FLOOR = """
import orjson, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with path.open("rb") as file:
        for line in file:
            orjson.loads(line)
"""
# A child inherits its parent's peak memory, so a small process starts the command and reports on it.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))
sys.exit(status != 0)
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float


class Corpus:
    def __init__(self, home: Path, sessions: int, agents: int, calls: int, result_bytes: int) -> None:
        self.home, self.config, self.project = home, home / ".claude", home / "shop"
        (self.project / ".git").mkdir(parents=True)
        self.config.mkdir()
        for seed in range(sessions):
            self.script = Script(self.config, self.project, time.time() - 3600 * (2 + sessions - seed), seed)
            self.main = write_tree(self.script, agents, calls, result_bytes)
            self.script.play()
        self.megabytes = sum(path.stat().st_size for path in self.config.rglob("*.jsonl")) / 1e6

    @property
    def env(self) -> dict[str, str]:
        kept = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
        own = {"HOME": self.home, "CLAUDE_CONFIG_DIR": self.config, "XDG_CACHE_HOME": self.home / "cache"}
        own["PYTHONPYCACHEPREFIX"] = self.home.parent / "bytecode"
        return {**kept, "TERM": "xterm-256color", **{name: str(path) for name, path in own.items()}}

    def time(
        self, command: Sequence[str], before: Callable[[], object] = lambda: None, runs: int = 5, stdin: bytes = b""
    ) -> Timing:
        """The median, after one run that warms the system's file cache."""
        results = []
        for _ in range(runs + 1):
            before()
            output = subprocess.check_output(
                [sys.executable, "-c", _MEASURE, *command], cwd=self.project, env=self.env, input=stdin
            )
            results.append([float(word) for word in output.split()])
        return Timing(*map(statistics.median, zip(*results[1:], strict=True)))

    def forget(self) -> None:
        """Empty agenttop's cache, on Linux or macOS."""
        for folder in ("cache", "Library"):
            shutil.rmtree(self.home / folder, ignore_errors=True)

    def grow(self) -> None:
        self.main.answer("One more thing.")
        self.script.play()

    def floor(self) -> float:
        return self.time([sys.executable, "-c", FLOOR, str(self.config)]).seconds


def report(work: str, measured: str, target: str = "") -> None:
    print(f"{work:<58} {measured:<44} {target}", flush=True)
