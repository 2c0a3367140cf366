"""Warns of answers with nothing behind them."""

from __future__ import annotations

from collections.abc import Iterator

from agenttop.claude.tools import ANSWERING_TOOLS
from agenttop.features.findings.rules.common import RuleInput, and_others, by_cause, finding
from agenttop.model.agent import Agent, Status
from agenttop.model.finding import Finding

_MOST_QUOTED = 3
_QUOTE_CHARS = 60


def no_evidence(evidence: RuleInput) -> Iterator[Finding]:
    """Warn of agents that made no call, yet name things that they were not given."""
    suspects = [agent for agent in evidence.subagents if _answered_unaided(agent) and _unfounded(evidence, agent)]
    for agents in by_cause(suspects, lambda agent: agent.type or "").values():
        claims = _unfounded(evidence, agents[0])
        quotes = [evidence.texts.quote(claim[:_QUOTE_CHARS]) for claim in claims[:_MOST_QUOTED]]
        message = "It made no call, yet its answer names files, URLs or figures not seen in its input"
        if any(quotes):
            message += ": " + ", ".join(filter(None, quotes))
            if len(claims) > _MOST_QUOTED:
                message += ", …"
        fix = "Check them before you rely on them. Give it the facts, or the tools and the task to look them up."
        yield finding("no-evidence", agents, f"{message.removesuffix('.')}.{and_others(agents)}", fix)


def _answered_unaided(agent: Agent) -> bool:
    """Return whether the agent answered with no call and no child. A fork has all that its parent read."""
    has_answered = bool(agent.result) and agent.status in (Status.DONE, Status.IDLE)
    return has_answered and ANSWERING_TOOLS.issuperset(agent.work.tools) and agent.kind != "fork" and not agent.children


def _unfounded(evidence: RuleInput, agent: Agent) -> list[str]:
    """Return the files, URLs and figures in its answer, if it was given none of them."""
    from agenttop.features.trace.unseen import checked  # Most runs have no such agent.

    found = checked(evidence.session, agent, evidence.texts.body)
    claims = [claim for claim in found.claims if claim.kind != "name" and not claim.is_supposed]
    is_sure = found.blind <= {"set-up"} and {mark.claim for mark in found.marks}.issuperset(claims)
    return [claim.text for claim in claims] if is_sure else []


RULES = (no_evidence,)
