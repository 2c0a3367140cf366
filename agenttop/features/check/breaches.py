"""The limits that a run broke. What cannot be shown to be within a limit counts as outside it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agenttop.cost.uncounted import NO_USAGE, reports_no_usage
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.finding import SEVERITIES, Finding
from agenttop.model.record import Record
from agenttop.model.session import Session


class Limits(Record, frozen=True, kw_only=True):
    max_cost: float | None = None
    max_agents: int | None = None
    max_depth: int | None = None
    fail_on: tuple[str, ...] = ()  # Statuses, rules and severities.


class Breach(Record, frozen=True, kw_only=True):
    limit: str
    message: str
    agent: str | None = None


def breaches(session: Session, findings: Sequence[Finding], limits: Limits) -> list[Breach]:
    found = list(_doubts(session))
    if limits.max_cost is not None and (message := _over_cost(session, limits.max_cost)):
        found.append(Breach(limit="max-cost", message=message))
    if limits.max_agents is not None and session.spawned > limits.max_agents:
        message = f"Subagents that ran: {session.spawned:,}, over the limit of {limits.max_agents:,}."
        found.append(Breach(limit="max-agents", message=message))
    if limits.max_depth is not None and (depth := session.deepest) > limits.max_depth:
        deepest = next(agent for agent in session.agents.values() if agent.ran and agent.depth == depth)
        message = f"{_name(deepest)} ran at depth {depth}, over the limit of {limits.max_depth}."
        found.append(Breach(limit="max-depth", message=message, agent=deepest.id))
    for agent in (session.main, *session.subagents):
        if agent.status.value in limits.fail_on:
            message = f"{_name(agent)}: {agent.reason or agent.status.value}"
            found.append(Breach(limit=agent.status.value, message=message, agent=agent.id))
    for finding in findings:
        # A severity takes in the graver ones.
        words = (finding.rule, *SEVERITIES[SEVERITIES.index(finding.severity) :])
        if word := next((each for each in words if each in limits.fail_on), None):
            about = session.agents.get(finding.agent or "")
            parts = (finding.rule * (finding.rule != word), _name(about) if about else "", finding.message)
            found.append(Breach(limit=word, message=": ".join(filter(None, parts)), agent=finding.agent))
    return found


def _doubts(session: Session) -> Iterator[Breach]:
    """Why no limit can be said to have held."""
    unreadable = [damage for damage in session.damage if damage.cause.startswith("unreadable")]
    yield from (Breach(limit="unreadable", message=f"{damage.path}: {damage.cause}") for damage in unreadable)
    if not session.last_at and not unreadable:
        yield Breach(limit="session", message=f"{session.path} holds no message.")
    elif session.liveness.live and any(agent.status in ACTIVE for agent in session.agents.values()):
        how = "is still at work" if session.liveness.certain else "is still at work, or was killed a moment ago"
        yield Breach(limit="unfinished", message=f"The session {how}, so its figures are not final.")


def whole_cost(session: Session) -> float:
    """Returns the larger of the transcripts' cost and Claude Code's own total, plus what was spent after that total."""
    return session.main.subtree.priced + (session.unattributed or 0.0)


def _over_cost(session: Session, most: float) -> str | None:
    spend = session.main.subtree
    is_short = spend.lower_bound or bool(session.damage)
    cost = f"${spend.priced:,.4f}"
    if is_short or spend.unpriced:
        cost = f"at least {cost}"
    decimals = 2 if round(most, 2) == most else 4
    limit = f"the limit of ${most:,.{decimals}f}"
    if round(spend.priced, 8) > most:
        return f"The run cost {cost}, over {limit}."
    if spend.unpriced:
        return f"The run cannot be held to {limit}: no price is known for {', '.join(sorted(session.unpriced_models))}."
    if round(whole_cost(session), 8) > most:
        return f"The run cost ${whole_cost(session):,.4f} by Claude Code's own total, over {limit}."
    if reports_no_usage(session):  # Claude Code's own total lacks those counts too.
        return f"The run cannot be held to {limit}: {NO_USAGE}."
    # Claude Code's closing total has the counts that never reached the disk, unless the run went on and was killed.
    if is_short and (session.unattributed is None or session.main.status is Status.LOST):
        return f"The run cannot be held to {limit}: it cost {cost}, and some token counts are not on disk."
    return None


def _name(agent: Agent) -> str:
    return f'"{agent.description}"' if agent.depth else "The main conversation"
