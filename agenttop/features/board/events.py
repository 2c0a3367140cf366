"""Says what a session has to tell the user. To add an event, write a function and enter it in `_FINDERS`."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.claude.liveness import QUIET_SECONDS, Registration, is_permission
from agenttop.features.board.turn import finished_turn
from agenttop.model.agent import Status
from agenttop.model.board import SessionSummary
from agenttop.model.event import Event
from agenttop.model.session import Session
from agenttop.text import words

_LONG_TURN_SECONDS = 30  # After a shorter turn, the user is probably still there.


class Standing(NamedTuple):
    """This is how a session stands, which is all that its events are found from."""

    session: Session
    summary: SessionSummary
    process: Registration | None  # The one that asks, or else the session's own.
    warnings: Collection[str]  # The names of the rules that warn of it.
    budget: float | None
    now: float


def events_of(standing: Standing) -> tuple[Event, ...]:
    """Return the events that hold for the session now, whether they have been told or not."""
    return tuple(event for find in _FINDERS if (event := find(standing)))


def asking_event(process: Registration, call: str = "") -> Event:
    """Return the event of a process that waits for the user. The time at which it began tells one wait from another."""
    need = "permission" if is_permission(process.waiting_for) else "an answer"
    message = f"Claude needs {need}: {call}" if call else f"Claude needs {need}"
    since = process.status_since or 0.0
    return Event(key=("asks", process.session, since), at=since, folder=process.cwd, message=message)


def _asks(standing: Standing) -> Event | None:
    process = standing.process
    if standing.summary.state != "asking" or process is None or not process.waiting_for:
        return None
    is_call_known = any(agent.status is Status.ASKING for agent in standing.session.agents.values())
    event = asking_event(process, standing.summary.doing if is_call_known else "")
    return replace(event, folder=standing.summary.cwd)


def _fails(standing: Standing) -> Event | None:
    main = standing.session.main
    if standing.summary.state == "failed":
        cause = standing.summary.doing
    elif standing.summary.state == "lost":
        cause = main.reason or ""
    else:
        return None
    at = main.ended or 0.0
    return _event(standing, ("fails", at), at, f"Failed: {cause}")


def _finishes(standing: Standing) -> Event | None:
    session = standing.session
    if standing.summary.state not in ("idle", "ended", "quiet") or session.main.status is Status.STOPPED:
        return None
    if standing.now - (session.last_at or 0) > QUIET_SECONDS:
        return None  # The board would otherwise unpack every old session.
    turn = finished_turn(session)
    if turn is None or turn.ended - turn.started <= _LONG_TURN_SECONDS:
        return None
    message = f"Finished after {words.duration(turn.ended - turn.started)}: {standing.summary.title}"
    return _event(standing, ("finishes", turn.started), turn.ended, message)


def _runs_away(standing: Standing) -> Event | None:
    if "runaway" not in standing.warnings or not standing.summary.live:
        return None
    summary = standing.summary
    at = max((agent.work.last_at or 0.0 for agent in standing.session.subagents), default=0.0)
    message = f"Runaway: {words.plural(summary.agents, 'agent')} and {words.cost(summary.spend)} so far"
    return _event(standing, ("runs away",), at, message)


def _passes_budget(standing: Standing) -> Event | None:
    spend = standing.summary.spend
    if not standing.budget or spend.priced < standing.budget:
        return None
    message = f"Over budget: {words.cost(spend)} of {words.dollars(standing.budget)}"
    return _event(standing, ("passes budget",), standing.session.last_at or 0.0, message)


def _event(standing: Standing, key: tuple[str | float, ...], at: float, message: str) -> Event:
    summary = standing.summary
    return Event(key=(summary.id, *key), at=at, folder=summary.cwd, message=message)


_FINDERS = (_passes_budget, _runs_away, _finishes, _fails, _asks)  # The terminal's title keeps the last.
