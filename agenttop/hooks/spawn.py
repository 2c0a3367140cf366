"""A spawn that is about to happen, and what the files say of its caller."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import NamedTuple

from agenttop.claude.layout import Heads, is_subagent_file, session_files
from agenttop.claude.values import Json, as_str, read_json


class Spawn(NamedTuple):
    config: Path
    project: Path
    transcript: str
    files: list[str]  # All of the session's.
    call: str
    type: str
    caller: str  # Empty for the main conversation.
    caller_type: str
    faults: list[str]

    def agent_files(self) -> list[str]:
        """As they are at this instant."""
        return list(filter(is_subagent_file, session_files(self.config, self.transcript, Heads())))

    def file_of(self, agent: str, ending: str) -> str | None:
        return next((path for path in self.files if path.endswith(f"{os.sep}agent-{agent}{ending}")), None)

    def sidecar(self, agent: str) -> Json:
        return sidecar_at(self.file_of(agent, ".meta.json"))

    def depth(self) -> int:
        """That the new agent would have."""
        if not self.caller:
            return 1
        chain = [self.caller]
        while (parent := as_str((meta := self.sidecar(chain[-1])).get("parentAgentId"))) and parent not in chain:
            chain.append(parent)
        if isinstance(depth := meta.get("spawnDepth"), int):
            return len(chain) + max(depth, 1)  # A teammate's is 0.
        return self._depth_from_transcripts()

    def _depth_from_transcripts(self) -> int:
        """Slow, for releases whose sidecars name no parent."""
        from agenttop.library.reader import SessionReader
        from agenttop.model.session import Liveness

        reader = SessionReader(self.config, self.transcript, lambda _: None)
        reader.scan(self.files)
        reader.read()
        caller = reader.snapshot(Liveness(live=True), time.time()).agents.get(self.caller)
        return caller.depth + 1 if caller else 2


def sidecar_at(path: str | None) -> Json:
    try:
        return read_json(path) if path else {}
    except (OSError, ValueError):
        return {}
