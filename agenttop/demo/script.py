"""A simulated session is a script of timed writes, played into a config folder."""

from __future__ import annotations

import os
import random
import uuid
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from agenttop.claude.layout import slug
from agenttop.demo.cache import PromptCache
from agenttop.demo.setup import SimulatedSetup

VERSION = "2.1.358"


class Write(NamedTuple):
    """A write adds to a file, or replaces it, at a set time."""

    at: float
    path: Path
    data: bytes
    append: bool


class Script:
    """A script holds one session's writes until they are played. The same seed gives the same ids."""

    def __init__(self, config: Path, project: Path, start: float, seed: int = 0, version: str = VERSION) -> None:
        self.config = config
        self.project = project
        self.start = start
        self.version = version
        self.random = random.Random(seed)
        self.session = self.uuid()
        self.transcript = config / "projects" / slug(str(project)) / f"{self.session}.jsonl"
        self.model_calls = self.transcript.with_suffix("") / "subagents" / "model-calls" / "calls.jsonl.record"
        self.pending: list[Write] = []
        self.registers_start = True
        self.cache = PromptCache()
        self.setups: dict[
            str, SimulatedSetup
        ] = {}  # By agent type. The set-up of any other type is billed but not recorded.

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def new_id(self, prefix: str, digits: int = 24) -> str:
        return f"{prefix}{self.random.getrandbits(4 * digits):0{digits}x}"

    def append(self, at: float, path: Path, row: dict[str, Any]) -> None:
        self.pending.append(Write(at, path, orjson.dumps(row) + b"\n", append=True))

    def replace(self, at: float, path: Path, content: dict[str, Any]) -> None:
        self.pending.append(Write(at, path, orjson.dumps(content), append=False))

    def register(self, at: float, status: str, waiting_for: str | None = None) -> None:
        """Enter the session in the registry, as run by this process."""
        entry = {
            "pid": os.getpid(),
            "sessionId": self.session,
            "cwd": str(self.project),
            "startedAt": int(self.start * 1000) if self.registers_start else None,
            "status": status,
            "statusUpdatedAt": int(at * 1000),
            "waitingFor": waiting_for,
        }
        self.replace(at, self.config / "sessions" / f"{os.getpid()}.json", entry)

    def play(self, until: float = float("inf")) -> float | None:
        """Make the writes that are due, and return when the next one is."""
        self.pending.sort(key=lambda write: write.at)
        due = [write for write in self.pending if write.at <= until]
        del self.pending[: len(due)]
        batches: dict[Path, list[Write]] = {}
        for write in due:
            batches.setdefault(write.path, []).append(write)
        for path, writes in batches.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if writes[-1].append:
                with path.open("ab") as file:
                    file.write(b"".join(write.data for write in writes))
            else:
                path.write_bytes(writes[-1].data)
        return self.pending[0].at if self.pending else None
