"""Sums a session up in a row's worth of facts, and decides which sessions need the user first."""

from __future__ import annotations

from enum import IntEnum, auto
from typing import NamedTuple

from agenttop.claude.layout import session_id
from agenttop.claude.liveness import Registration, in_charge, is_permission
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.board import SessionSummary, State
from agenttop.model.session import Session, is_at_work, seems_live
from agenttop.model.text import ReadExcerpt
from agenttop.sessions.repository import SessionRepository
from agenttop.text import words

RECENT_SECONDS = 86_400


class _Urgency(IntEnum):
    """These are the board's groups, from the top."""

    ASKING = auto()
    LIVE_BUT_FAILED = auto()
    WORKING_WITH_WARNINGS = auto()
    WORKING = auto()
    IDLE = auto()
    RECENTLY_ENDED_IN_TROUBLE = auto()
    ENDED = auto()


class _Activity(NamedTuple):
    """What a session is doing, and since when if that is known."""

    text: str = ""
    since: float | None = None


def process_of(repository: SessionRepository, session: Session) -> Registration | None:
    """Return the process that asks for something, or else the first. A teammate asks in its own pane."""
    if not session.liveness.live:
        return None

    def may_be_running(registration: Registration) -> bool:
        # One that is out of our sight, as in a container, still says since when it has waited.
        return repository.world.probe(registration) is not False

    processes = []
    for key in (session.id, *map(session_id, session.panes)):
        if process := in_charge(repository.registry.get(key, ()), may_be_running):
            processes.append(process)
    for process in processes:
        if process.waiting_for:
            return process
    return processes[0] if processes else None


def summarise_session(session: Session, process: Registration | None, excerpt: ReadExcerpt) -> SessionSummary:
    """Sum up a session that has its title. `process` is the one that asks, or else the session's own."""
    state = _state(session)
    activity = _activity(session, state, excerpt)
    since = activity.since
    if state == "asking" and process and process.waiting_for:
        since = process.status_since or since
    return SessionSummary(
        path=session.path,
        id=session.id,
        cwd=session.cwd or "",
        title=session.title,
        branch_of=session.inheritance.origin if session.inheritance else "",
        state=state,
        live=seems_live(session),
        doing=activity.text,
        since=since or session.last_at or 0.0,
        started=session.main.started or 0.0,
        running=_running(session),
        agents=session.spawned,
        went_wrong=session.went_wrong,
        spend=session.main.subtree,
        pane=process.pane if process else "",
        pid=process.pid if process else 0,
    )


def _running(session: Session) -> int:
    if not seems_live(session):
        return 0
    return sum([agent.ran and agent.status in ACTIVE for agent in session.subagents])


def need_for_attention(row: SessionSummary, now: float) -> tuple[int, float, str]:
    """Return the key that sorts the board: by urgency, and then by time."""
    urgency = _urgency(row, now)
    if urgency is _Urgency.ASKING:
        return urgency, row.since, row.path  # The one that has waited longest comes first.
    if row.live and urgency is not _Urgency.IDLE:
        # Those at work go by their start, so that they do not change places with each write.
        return urgency, -row.started, row.path
    return urgency, -row.since, row.path


def _urgency(row: SessionSummary, now: float) -> _Urgency:
    if row.state == "asking":
        return _Urgency.ASKING
    if not row.live:
        is_troubled = row.went_wrong or row.warnings or row.state in ("failed", "lost")
        if is_troubled and now - row.since < RECENT_SECONDS:
            return _Urgency.RECENTLY_ENDED_IN_TROUBLE
        return _Urgency.ENDED
    if row.state == "failed":
        return _Urgency.LIVE_BUT_FAILED
    if row.state == "idle":
        return _Urgency.IDLE
    if row.warnings or row.state == "paused":
        return _Urgency.WORKING_WITH_WARNINGS
    return _Urgency.WORKING


def _state(session: Session) -> State:
    """Where the liveness is only a guess, the state is the more careful "recent" or "quiet"."""
    liveness = session.liveness
    if liveness.waiting_for:
        return "asking"
    if _paused_agents(session) and not any(agent.status is Status.RUNNING for agent in session.agents.values()):
        return "paused"
    if liveness.live and is_at_work(session):
        return "working" if liveness.certain else "recent"
    if session.main.status is Status.FAILED:
        return "failed"
    if liveness.live:
        return "idle" if liveness.certain else "quiet"
    if session.main.status is Status.LOST:
        return "lost"
    return "ended" if liveness.certain else "quiet"


def _activity(session: Session, state: State, excerpt: ReadExcerpt) -> _Activity:
    if state == "asking":
        return _question(session, excerpt)
    if state == "failed":
        main = session.main
        quoted_cause = excerpt(main.why) if main.why else ""
        return _Activity(quoted_cause or main.reason or "")
    paused = _paused_agents(session)
    if state == "paused":
        return _Activity(words.plural(len(paused), "agent"), min(agent.paused_at or 0.0 for agent in paused))
    if state in ("working", "recent"):
        running = [agent for agent in session.agents.values() if agent.status is Status.RUNNING]
        if running:
            latest = max(running, key=lambda agent: agent.work.last_at or 0)
            call = _current_call(latest, excerpt)
            return _Activity(f"{len(paused)} paused · {call.text}", call.since) if paused else call
    return _Activity()


def _paused_agents(session: Session) -> list[Agent]:
    return [agent for agent in session.agents.values() if agent.status is Status.PAUSED]


def _question(session: Session, excerpt: ReadExcerpt) -> _Activity:
    """Name the call that waits for the user, or say what is needed if it could be any of several."""
    askers = [agent for agent in session.agents.values() if agent.status is Status.ASKING or agent.may_be_asking]
    if len(askers) == 1:
        return _current_call(askers[0], excerpt)
    need = session.liveness.waiting_for or ""
    if is_permission(need):
        need = "permission"
    if askers:
        return _Activity(f"{need}, one of {len(askers)} calls")
    return _Activity(need)


def _current_call(agent: Agent, excerpt: ReadExcerpt) -> _Activity:
    call = agent.doing
    if call is None:
        return _Activity("thinking", agent.work.last_at or agent.started)
    return _Activity(f"{call.tool} {call.with_excerpts(excerpt).summary}".strip(), call.at)
