"""Sums a session up for the status line, which is slow. Agents go by type, which is no transcript text."""

from __future__ import annotations

from agenttop.claude.layout import subagents_folder
from agenttop.control.hook_event import HookEvent
from agenttop.control.session_reading import SessionReading
from agenttop.control.state.folder import stamp_of
from agenttop.control.statusline.summary import StatusSummary
from agenttop.cost.prices import Prices
from agenttop.features.findings.diagnose import problems
from agenttop.features.findings.examine import examine
from agenttop.features.findings.large_context import idle_expiry
from agenttop.features.profile.misses import coming_expiry
from agenttop.model.agent import ACTIVE, WENT_WRONG, Agent, Status
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.tally import burn_rate
from agenttop.sessions.bodies import LABELS_ONLY
from agenttop.text import words

_LEAST_EXPIRY_DOLLARS = 0.01
_MOST_WATCHED = 64  # This many agents' transcripts are checked for changes on each call.
_MOST_NAME_CHARS = 24


def status_parts(event: HookEvent) -> StatusSummary:
    """Read the session, and return what the line says of it."""
    reading = SessionReading(event)
    # These stamps come before the reading, so that a change during it outdates the summary.
    watched = {path: stamp_of(path) for path in (event.transcript, subagents_folder(event.transcript))}
    session = reading.session
    repository = reading.repository
    at_work = [agent for agent in session.subagents if agent.status in ACTIVE]
    for agent in at_work[-_MOST_WATCHED:]:
        if path := agent.work.trail.path:
            watched[path] = stamp_of(path)

    findings = examine(repository, repository.world, session, LABELS_ONLY).findings
    rate = burn_rate(session, repository.world.clock())
    parts = {"agents": "", "depth": "", "cost": "$0.00", "rate": "", "problem": _worst_problem(session, findings)}
    if at_work:
        parts["agents"] = f"● {len(at_work)} at work"
        parts["depth"] = f"depth {max(agent.depth for agent in at_work)}"
    elif session.spawned:
        parts["agents"] = f"{words.plural(session.spawned, 'agent')}, none at work"
    if session.last_at or watched[event.transcript]:
        parts["cost"] = words.cost(session.main.subtree)
    if rate:
        parts["rate"] = f"{words.dollars(rate)}/min"
    return StatusSummary(
        parts=parts,
        expiries=_coming_expiries([session.main, *at_work], repository.prices),
        watched=watched,
        is_outdated_by_time=bool(at_work or rate),
        idle_expiry=_idle_expiry(session, repository.prices),
    )


def _coming_expiries(agents: list[Agent], prices: Prices) -> list[tuple[float, str]]:
    expiries = []
    for agent in agents:
        expiry = coming_expiry(agent, prices)
        if expiry and expiry.cost >= _LEAST_EXPIRY_DOLLARS:
            expiries.append((expiry.at, words.dollars(expiry.cost)))
    return sorted(expiries)


def _idle_expiry(session: Session, prices: Prices) -> tuple[float, str] | None:
    expiry = idle_expiry(session.main, prices)
    if expiry is None:
        return None
    return expiry.at, words.dollars(expiry.cost)


def _worst_problem(session: Session, findings: list[Finding]) -> str:
    """Describe the most urgent problem, and count the other agents that have one."""
    troubled, _ = problems(session, findings)
    if not troubled:
        return ""
    worst = _describe_problem(session.agents[troubled[0]], findings)
    if len(troubled) > 1:
        return f"{worst} +{len(troubled) - 1}"
    return worst


def _describe_problem(agent: Agent, findings: list[Finding]) -> str:
    name = (agent.type or "an agent")[:_MOST_NAME_CHARS]
    if agent.may_be_asking:
        return f"? {name} may be asking"
    if agent.status is Status.ASKING:
        return f"? {name} asks"
    if agent.status in WENT_WRONG:
        return f"✗ {name} {agent.status}"
    rule = next(finding.rule for finding in findings if finding.agent == agent.id)
    return f"△ {rule}"
