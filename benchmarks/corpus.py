"""A config folder to read, and a scratch home to read it from."""

from __future__ import annotations

import os
import shutil
import time
from pathlib import Path

from agenttop.demo.actor import Actor
from agenttop.demo.script import Script
from benchmarks.load import write_tree
from contract.full_script import FullScript


class Corpus:
    def __init__(self, home: Path, config: Path | None = None) -> None:
        self.home, self.config, self.project = home, config or home / ".claude", home / "shop"
        (self.project / ".git").mkdir(parents=True)

    @property
    def session(self) -> str:
        return max(self.config.glob("projects/*/*-*-*.jsonl"), key=lambda path: path.stat().st_size).stem

    @property
    def size(self) -> str:
        return f"{sum(path.stat().st_size for path in self.config.rglob('*.jsonl')) / 1e6:,.0f} MB"

    @property
    def env(self) -> dict[str, str]:
        kept = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
        own = {
            "HOME": self.home,
            "CLAUDE_CONFIG_DIR": self.config,
            "XDG_CACHE_HOME": self.home / "cache",
            "XDG_DATA_HOME": self.home / "data",
            "PYTHONPATH": Path(__file__).resolve().parent.parent,  # This tree, whichever is installed.
            "PYTHONPYCACHEPREFIX": self.home.parent / "bytecode",
        }
        return {**kept, "TERM": "xterm-256color", **{name: str(path) for name, path in own.items()}}

    def forget(self) -> None:
        """Empty agenttop's cache and its history, on Linux or macOS."""
        for folder in ("cache", "data", "Library"):
            shutil.rmtree(self.home / folder, ignore_errors=True)


class Simulated(Corpus):
    """The only kind that a benchmark may change. `script` and `main` are those of the session added last."""

    script: Script
    main: Actor
    _sessions = 0

    @property
    def session(self) -> str:
        return self.script.session

    def begin(self, hours_ago: float, kind: type[Script] = FullScript) -> Script:
        self._sessions += 1
        self.script = kind(self.config, self.project, time.time() - 3600 * hours_ago, self._sessions)
        return self.script

    def add(
        self, agents: int, calls: int, result_bytes: int = 5000, sessions: int = 1, kind: type[Script] = FullScript
    ) -> Simulated:
        for number in range(sessions):
            # Early enough that even the longest has ended.
            self.main = write_tree(self.begin(24 + sessions - number, kind), agents, calls, result_bytes)
            self.script.play()
        return self

    def define(self, name: str, children: list[str]) -> None:
        path = self.project / ".claude" / "agents" / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        tools = f"Read, Agent({', '.join(children)})" if children else "Read"
        path.write_text(f"---\nname: {name}\ndescription: Does a {name}'s work.\ntools: {tools}\n---\nDo the work.\n")

    def define_team(self, others: int = 0) -> Simulated:
        """The types that the sessions use, and others that go unused."""
        self.define("planner", ["reviewer"])
        self.define("reviewer", ["searcher"])
        self.define("searcher", [])
        for number in range(others):
            self.define(f"helper-{number}", ["searcher"])
        return self

    def go_live(self) -> None:
        self.script.start = self.main.now = time.time()
        self.script.register(time.time(), "busy")
        self.script.play()

    def grow(self) -> None:
        self.main.answer("One more thing.")
        self.script.play()
