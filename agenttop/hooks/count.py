"""Counts a session's subagents: those on disk, and those let through that have no file yet."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from agenttop.claude.layout import SIDE_QUESTIONS, agent_of
from agenttop.claude.tail import Tail
from agenttop.claude.values import as_dict, as_list, as_str
from agenttop.hooks.memory import memory
from agenttop.hooks.spawn import Spawn, sidecar_at

_PENDING_SECONDS = 600  # By then a spawn has started, or its process has died.
_TABLE = "pending (call TEXT PRIMARY KEY, at REAL, caller BLOB, offset INTEGER, nameless INTEGER)"


def admit(spawn: Spawn, most: int) -> bool:
    with memory(spawn, "count", _TABLE) as db:
        now = time.time()
        db.execute("DELETE FROM pending WHERE at < ? OR call = ?", (now - _PENDING_SECONDS, spawn.call))
        # Answers are looked for before files, so that an agent that starts meanwhile is in one count or both.
        rows = db.execute("SELECT call, caller, offset, nameless FROM pending").fetchall()
        pending = {call for call, caller, offset, _ in rows if not _was_answered(call, os.fsdecode(caller), offset)}
        files = spawn.agent_files()
        pending -= {as_str(sidecar_at(path).get("toolUseId")) for path in files if pending and path.endswith(".json")}
        db.executemany("DELETE FROM pending WHERE call = ?", [(row[0],) for row in rows if row[0] not in pending])
        ran = {agent for agent in map(agent_of, files) if not agent.startswith((*SIDE_QUESTIONS, "main"))}
        # A file that has come since with no sidecar is one of the pending.
        nameless = len(ran - {agent_of(path) for path in files if path.endswith(".json")})
        arrived = nameless - min((row[3] for row in rows if row[0] in pending), default=nameless)
        if len(ran) + max(0, len(pending) - max(0, arrived)) >= most:
            return False
        caller = spawn.file_of(spawn.caller, ".jsonl") or spawn.transcript
        offset = os.path.getsize(caller) if os.path.exists(caller) else 0
        db.execute(
            "INSERT INTO pending VALUES (?, ?, ?, ?, ?)", (spawn.call, now, os.fsencode(caller), offset, nameless)
        )
        return True


def _was_answered(call: str, transcript: str, offset: int) -> bool:
    """A spawn that was answered either has its file or was refused, and then never counts."""
    with suppress(OSError):
        for _, row in Tail(transcript, offset).read():
            blocks = as_list(as_dict(row.get("message")).get("content"))
            if any(as_dict(block).get("tool_use_id") == call for block in blocks):
                return True
    return False
