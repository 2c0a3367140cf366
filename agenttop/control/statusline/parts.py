"""The slow part of the status line: what it says of a session. Agents go by type, which is no transcript text."""

from __future__ import annotations

from agenttop.claude.layout import subagents_folder
from agenttop.control.hook_event import Event
from agenttop.control.session_reading import Reading
from agenttop.control.state.folder import stamp_of
from agenttop.control.statusline.summary import StatusSummary
from agenttop.features.findings.diagnose import problems
from agenttop.features.findings.examine import examine
from agenttop.features.profile.misses import coming_expiry
from agenttop.model.agent import ACTIVE, WENT_WRONG, Status
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.tally import burn_rate
from agenttop.sessions.bodies import LABELS_ONLY
from agenttop.text import words

_WORTH_A_WORD = 0.01  # Dollars, for a cache.
_MOST_WATCHED = 64


def status_parts(event: Event) -> StatusSummary:
    reading = Reading(event)
    watched = {path: stamp_of(path) for path in (event.transcript, subagents_folder(event.transcript))}
    session, repository = reading.session, reading.repository
    world, now = repository.world, repository.world.clock()
    findings = examine(repository, world, session, LABELS_ONLY).findings
    at_work = [agent for agent in session.subagents if agent.status in ACTIVE]
    watched |= {path: stamp_of(path) for agent in at_work[-_MOST_WATCHED:] if (path := agent.work.trail.path)}
    expiries = filter(None, (coming_expiry(agent, repository.prices) for agent in (session.main, *at_work)))
    rate = burn_rate(session, now)
    idle = f"{words.plural(session.spawned, 'agent')}, none at work" if session.spawned else ""
    return StatusSummary(
        parts={
            "agents": f"● {len(at_work)} at work" if at_work else idle,
            "depth": f"depth {max(agent.depth for agent in at_work)}" if at_work else "",
            "cost": words.cost(session.main.subtree) if session.last_at or watched[event.transcript] else "$0.00",
            "rate": f"{words.dollars(rate)}/min" if rate else "",
            "problem": _worst(session, findings),
        },
        expiries=sorted((each.at, words.dollars(each.cost)) for each in expiries if each.cost >= _WORTH_A_WORD),
        watched=watched,
        ages=bool(at_work or rate),
    )


def _worst(session: Session, findings: list[Finding]) -> str:
    if not (serious := problems(session, findings)[0]):
        return ""
    agent, more = session.agents[serious[0]], f" +{len(serious) - 1}" * (len(serious) > 1)
    name = (agent.type or "an agent")[:24]
    if agent.status is Status.ASKING or agent.may_be_asking:
        return f"? {name} {'may be asking' if agent.may_be_asking else 'asks'}{more}"
    if agent.status in WENT_WRONG:
        return f"✗ {name} {agent.status}{more}"
    return f"△ {next(each.rule for each in findings if each.agent == agent.id)}{more}"
