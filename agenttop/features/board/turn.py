"""Finds the main conversation's last turn, as the user who waited for it would count it."""

from __future__ import annotations

from typing import NamedTuple

from agenttop.model.entry import Entry
from agenttop.model.session import Session

_ENDINGS = ("turn-end", "error", "interrupt")


class PromptTurn(NamedTuple):
    """A turn runs from a prompt to the last answer, through any wait for subagents in the background."""

    started: float
    ended: float


def finished_turn(session: Session) -> PromptTurn | None:
    """Return the last turn of a session at rest, unless the user interrupted it or it is about to go on."""
    started: float | None = None
    answered_at: float | None = None
    rested_at: float | None = 0.0  # It is None in the middle of a turn.
    for entry in session.main.work.trail.entries:
        if entry.request:
            answered_at = entry.at
            rested_at = entry.at if _may_be_the_answer(entry) else None
        elif entry.kind in _ENDINGS:
            rested_at = entry.at
            if entry.kind == "interrupt":
                answered_at = None
        elif rested_at is not None and _starts_a_turn(entry, session, rested_at):
            started = entry.at
    if started is None or answered_at is None or _awaited_a_child(session, answered_at):
        return None
    return PromptTurn(started, answered_at)


def _may_be_the_answer(entry: Entry) -> bool:
    return entry.kind == "text" and entry.note != "tool_use"


def _starts_a_turn(entry: Entry, session: Session, rested_at: float) -> bool:
    if entry.kind == "notice":
        return not _awaited_a_child(session, rested_at)
    return entry.kind in ("message", "command") and entry.note != "hidden"


def _awaited_a_child(session: Session, at: float) -> bool:
    """Say whether a subagent was still at work at that time. The news of its end wakes the main conversation."""
    children = (child for child in session.children(session.main) if child.ran and child.kind != "teammate")
    return any((child.started or 0) <= at < (child.work.last_at or 0) for child in children)
