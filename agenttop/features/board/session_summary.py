"""How a session stands, in a row's worth, and which need the user first."""

from __future__ import annotations

from agenttop.claude.liveness import Registration, is_permission
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.board import SessionSummary, State
from agenttop.model.session import Session, is_at_work, seems_live
from agenttop.model.text import ReadExcerpt

RECENT_SECONDS = 86_400


def summarise_session(session: Session, process: Registration | None, excerpt: ReadExcerpt) -> SessionSummary:
    """Of a session that has its title. `process` is the one that asks, or else its own."""
    live = seems_live(session)
    subagents = session.subagents
    state = _state(session)
    doing, since = _doing(session, state, excerpt)
    if state == "asking" and process and process.waiting_for:
        since = process.status_since or since
    return SessionSummary(
        path=session.path,
        id=session.id,
        cwd=session.cwd or "",
        title=session.title,
        branch_of=session.inheritance.origin if session.inheritance else "",
        state=state,
        live=live,
        doing=doing,
        since=since or session.last_at or 0.0,
        started=session.main.started or 0.0,
        running=sum([agent.ran and agent.status in ACTIVE for agent in subagents]) if live else 0,
        agents=session.spawned,
        went_wrong=session.went_wrong,
        spend=session.main.subtree,
        pane=process.pane if process else "",
    )


def need_for_attention(row: SessionSummary, now: float) -> tuple[int, float, str]:
    """Those at work are in the order of their start, so that they do not change places with each write."""
    troubled = bool(row.went_wrong or row.warnings) or row.state in ("failed", "lost")
    if row.state == "asking":
        return 0, row.since, row.path
    if row.live:
        rank = 1 if row.state == "failed" else 4 if row.state == "idle" else 2 if row.warnings else 3
        return rank, -(row.since if row.state == "idle" else row.started), row.path
    return 5 if troubled and now - row.since < RECENT_SECONDS else 6, -row.since, row.path


def _state(session: Session) -> State:
    liveness, status = session.liveness, session.main.status
    if liveness.waiting_for:
        return "asking"
    if liveness.live and is_at_work(session):
        return "working" if liveness.certain else "recent"
    if status is Status.FAILED:
        return "failed"
    if liveness.live:
        return "idle" if liveness.certain else "quiet"
    return "lost" if status is Status.LOST else "ended" if liveness.certain else "quiet"


def _doing(session: Session, state: State, excerpt: ReadExcerpt) -> tuple[str, float | None]:
    def call(agent: Agent) -> tuple[str, float | None]:
        if agent.doing is None:
            return "thinking", agent.work.last_at or agent.started
        return f"{agent.doing.tool} {agent.doing.in_words(excerpt).summary}".strip(), agent.doing.at

    agents, main = session.agents.values(), session.main
    if state == "asking":
        waiting_for = session.liveness.waiting_for or ""
        askers = [agent for agent in agents if agent.status is Status.ASKING or agent.may_be_asking]
        if len(askers) == 1:
            return call(askers[0])
        need = "permission" if is_permission(waiting_for) else waiting_for
        return need + f", one of {len(askers)} calls" * bool(askers), None
    if state == "failed":
        return (excerpt(main.why) if main.why else "") or main.reason or "", None
    if state in ("working", "recent") and (running := [agent for agent in agents if agent.status is Status.RUNNING]):
        return call(max(running, key=lambda agent: agent.work.last_at or 0))
    return "", None
