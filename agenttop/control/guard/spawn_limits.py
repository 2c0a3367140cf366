"""Checks the limits on a spawn: its type, its depth and its number."""

from __future__ import annotations

import os

from agenttop.control.guard.admissions import admit
from agenttop.control.session_reading import SessionReading
from agenttop.model.guard import Guard
from agenttop.model.types import DEFAULT_TYPE


def broken_limit(guard: Guard, reading: SessionReading, faults: list[str]) -> str | None:
    """Return the reason why the spawn is refused, if there is one."""
    # One check that cannot be made does not cancel the others. The count comes last, since it admits the spawn.
    for check in (_check_allowlist, _check_depth, _check_count):
        try:
            if reason := check(guard, reading, faults):
                return reason
        except Exception as error:
            faults.append(f"skipping a check, which lets the spawn through: {type(error).__name__}: {error}")
    return None


def _check_allowlist(guard: Guard, reading: SessionReading, _: list[str]) -> str | None:
    event = reading.event
    if not guard.allowlists or not event.agent_type:
        return None
    catalog = reading.repository.world.definitions().load()
    child = event.text("tool_input", "subagent_type") or DEFAULT_TYPE
    caller = catalog.find(event.agent_type)
    # Of a teammate, Claude Code gives the name. Only the session tells its type, and the usual pass does not read that.
    is_allowed = caller is not None and caller.allows(child)
    if not is_allowed and reading.caller and reading.caller.kind == "teammate":
        caller = catalog.find(reading.caller.type or "")
    if caller is None or caller.declared is None or caller.allows(child):
        return None
    return f"{caller.name} may spawn only {', '.join(caller.declared)}, not {child}."


def _check_depth(guard: Guard, reading: SessionReading, _: list[str]) -> str | None:
    if guard.max_depth is None:
        return None
    depth = _callers_depth(reading) + 1
    if depth <= guard.max_depth:
        return None
    return f"this subagent would be at depth {depth}, and the limit is {guard.max_depth}."


def _callers_depth(reading: SessionReading) -> int:
    if reading.caller:
        return reading.caller.depth
    return 1 if reading.event.agent else 0  # A subagent that is not on disk yet is at least at depth 1.


def _check_count(guard: Guard, reading: SessionReading, faults: list[str]) -> str | None:
    if guard.max_agents is None:
        return None
    call = reading.event.call or os.urandom(8).hex()
    repository = reading.repository
    if admit(repository.store, reading.session, call, guard.max_agents, repository.world.clock(), faults):
        return None
    return f"this session has reached its limit on subagents, {guard.max_agents}."
