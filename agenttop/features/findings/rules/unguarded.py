"""Warns of calls that an installed guard did not see. The causes are too many to list, so it goes by the effect."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import PurePath

from agenttop.control.state import guard_marks
from agenttop.features.findings.rules.common import RuleInput, finding
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.types import GuardFile, Settings

_RELOAD_SECONDS = 10  # A session that is already open takes a moment to notice a new hook.
_CLOCK_SECONDS = 2  # Some file systems round a file's time down.
_FIX = (
    "Run `agenttop guard status`. If the hook runs there, look for an invalid value in the settings file with "
    "`/doctor` in Claude Code, and start Claude Code again."
)


def guard_not_running(evidence: RuleInput) -> Iterator[Finding]:
    if message := missed_by_guard(evidence.session, evidence.catalog.settings):
        yield finding("guard-not-running", [evidence.session.main], message, _FIX)


def missed_by_guard(session: Session, settings: Settings) -> str | None:
    """Return a sentence about the calls that the guard missed, or None if it is not known to have missed any."""
    for file in settings.guard_files:
        count = max(_unmarked_calls(session, file), _failed_hooks(session, file))
        if count:
            calls = "1 call" if count == 1 else f"{count:,} calls"
            return f"The guard in {PurePath(file.path).name} did not see {calls}, which ran without its limits."
    return None


def _failed_hooks(session: Session, file: GuardFile) -> int:
    """Count the calls for which Claude Code itself recorded that the hook failed."""
    agents = (agent for agent in session.agents.values() if not agent.inherited)
    return sum(at > file.changed_at for agent in agents for at in agent.work.guard_failed_at)


def _unmarked_calls(session: Session, file: GuardFile) -> int:
    """Count the calls that came after the guard's last mark for this session."""
    folder = guard_marks.folder_for(file.path)
    prepared_at = guard_marks.prepared_at(folder)
    if prepared_at is None:
        return 0  # The guard has nowhere to leave marks, so their absence says nothing.
    marked_at = _last_sign_of_guard(session, folder)
    if marked_at is None and not _started_under(session, file):
        return 0
    since = max(prepared_at, file.changed_at)
    opened = session.opened or 0.0
    if opened > since:
        since = opened
    else:
        since += _RELOAD_SECONDS
    if marked_at is not None:
        since = max(since, marked_at + _CLOCK_SECONDS)
    return sum(_calls_since(agent, since) for agent in session.agents.values())


def _last_sign_of_guard(session: Session, folder: str) -> float | None:
    """A guard that cannot leave its mark, as in a read-only mount, gets a row into the transcript instead."""
    signs = [agent.work.guard_ran_at for agent in session.agents.values()]
    signs.append(guard_marks.marked_at(folder, session.id))
    return max(filter(None, signs), default=None)


def _started_under(session: Session, file: GuardFile) -> bool:
    """Say whether the session read that file. In a container the project has the path that the installer saw."""
    if not session.cwd:
        return False
    start = PurePath(session.cwd)
    here = os.path.dirname(os.path.dirname(file.path))
    projects = map(PurePath, filter(None, [here, guard_marks.prepared_in(guard_marks.folder_for(file.path))]))
    return any(start == project or (file.reaches_below and project in start.parents) for project in projects)


def _calls_since(agent: Agent, since: float) -> int:
    # A teammate's hooks can run under another session's id, and so do those of an agent that went on after `/clear`.
    if agent.inherited or agent.kind in ("teammate", "side", "warm-up") or (agent.work.last_at or 0.0) <= since:
        return 0
    entries = [entry for entry in agent.work.trail.entries if entry.at > since and not entry.file]
    # Claude Code turns down a call with a faulty input before any hook runs, so only a success proves anything.
    succeeded = {entry.call for entry in entries if entry.kind == "result" and not entry.note}
    own = {request.id for request in agent.work.requests}  # A branched session starts with a copy of another's calls.
    return sum(entry.kind == "call" and entry.call in succeeded and entry.request in own for entry in entries)


RULES = (guard_not_running,)
