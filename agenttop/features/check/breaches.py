"""Finds the limits that a run broke. What cannot be shown to be within a limit counts as outside it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agenttop.cost.uncounted import NO_USAGE, reports_no_usage
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.finding import SEVERITIES, Finding
from agenttop.model.record import Record
from agenttop.model.session import Session


class Limits(Record, frozen=True, kw_only=True):
    """These are the limits that the command's options set."""

    max_cost: float | None = None
    max_agents: int | None = None
    max_depth: int | None = None
    fail_on: tuple[str, ...] = ()  # Statuses, rules and severities.


class Breach(Record, frozen=True, kw_only=True):
    """A breach names a limit that was broken, and says how."""

    limit: str
    message: str
    agent: str | None = None


def breaches(session: Session, findings: Sequence[Finding], limits: Limits) -> list[Breach]:
    return [
        *_doubts(session),
        *_numbers_over_limits(session, limits),
        *_failing_statuses(session, limits.fail_on),
        *_failing_findings(session, findings, limits.fail_on),
    ]


def _numbers_over_limits(session: Session, limits: Limits) -> Iterator[Breach]:
    if limits.max_cost is not None:
        message = _over_cost(session, limits.max_cost)
        if message:
            yield Breach(limit="max-cost", message=message)
    if limits.max_agents is not None and session.spawned > limits.max_agents:
        message = f"Subagents that ran: {session.spawned:,}, over the limit of {limits.max_agents:,}."
        yield Breach(limit="max-agents", message=message)
    if limits.max_depth is not None and session.deepest > limits.max_depth:
        depth = session.deepest
        deepest = next(agent for agent in session.agents.values() if agent.ran and agent.depth == depth)
        message = f"{_name(deepest)} ran at depth {depth}, over the limit of {limits.max_depth}."
        yield Breach(limit="max-depth", message=message, agent=deepest.id)


def _failing_statuses(session: Session, fail_on: tuple[str, ...]) -> Iterator[Breach]:
    for agent in (session.main, *session.subagents):
        status = agent.status.value
        if status in fail_on:
            yield Breach(limit=status, message=f"{_name(agent)}: {agent.reason or status}", agent=agent.id)


def _failing_findings(session: Session, findings: Sequence[Finding], fail_on: tuple[str, ...]) -> Iterator[Breach]:
    for finding in findings:
        # A severity in `fail_on` takes in the graver ones.
        same_or_milder = SEVERITIES[SEVERITIES.index(finding.severity) :]
        matches = [word for word in (finding.rule, *same_or_milder) if word in fail_on]
        if not matches:
            continue
        message = finding.message
        if agent := session.agents.get(finding.agent or ""):
            message = f"{_name(agent)}: {message}"
        if matches[0] != finding.rule:
            message = f"{finding.rule}: {message}"
        yield Breach(limit=matches[0], message=message, agent=finding.agent)


def _doubts(session: Session) -> Iterator[Breach]:
    """Yield the reasons why no limit can be said to have held."""
    unreadable = [damage for damage in session.damage if damage.cause.startswith("unreadable")]
    for damage in unreadable:
        yield Breach(limit="unreadable", message=f"{damage.path}: {damage.cause}")
    if not session.last_at and not unreadable:
        yield Breach(limit="session", message=f"{session.path} holds no message.")
    elif session.liveness.live and any(agent.status in ACTIVE for agent in session.agents.values()):
        how = "is still at work" if session.liveness.certain else "is still at work, or was killed a moment ago"
        yield Breach(limit="unfinished", message=f"The session {how}, so its figures are not final.")


def whole_cost(session: Session) -> float:
    """Return the larger of the transcripts' cost and Claude Code's own total, plus what was spent after that total."""
    return session.main.subtree.priced + (session.unattributed or 0.0)


def _over_cost(session: Session, max_cost: float) -> str | None:
    """Return a sentence on why the run's cost is not known to be within the limit, or None if it is."""
    spend = session.main.subtree
    lacks_counts = spend.lower_bound or bool(session.damage)
    cost = f"${spend.priced:,.4f}"
    if lacks_counts or spend.unpriced:
        cost = f"at least {cost}"
    decimals = 2 if round(max_cost, 2) == max_cost else 4
    limit = f"the limit of ${max_cost:,.{decimals}f}"
    if round(spend.priced, 8) > max_cost:
        return f"The run cost {cost}, over {limit}."
    if spend.unpriced:
        return f"The run cannot be held to {limit}: no price is known for {', '.join(sorted(session.unpriced_models))}."
    if round(whole_cost(session), 8) > max_cost:
        return f"The run cost ${whole_cost(session):,.4f} by Claude Code's own total, over {limit}."
    if reports_no_usage(session):  # Claude Code's own total lacks those counts too.
        return f"The run cannot be held to {limit}: {NO_USAGE}."
    # Claude Code's closing total has the counts that never reached the disk, unless the run went on and was killed.
    if lacks_counts and (session.unattributed is None or session.main.status is Status.LOST):
        return f"The run cannot be held to {limit}: it cost {cost}, and some token counts are not on disk."
    return None


def _name(agent: Agent) -> str:
    return f'"{agent.description}"' if agent.depth else "The main conversation"
