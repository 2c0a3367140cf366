"""Runs the rules over a session, and picks the agents that are worth a look."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from agenttop.cost.prices import Prices
from agenttop.features.findings.rules import (
    against_settings,
    collisions,
    duplicate_work,
    long_context,
    missing_tools,
    notes,
    runaway,
    sources,
    stuck,
    unguarded,
    waste,
)
from agenttop.features.findings.rules.common import Family, RuleInput
from agenttop.model.agent import MAIN, WENT_WRONG, Agent, Status
from agenttop.model.finding import Finding, in_order
from agenttop.model.session import Session
from agenttop.model.shape import ran
from agenttop.model.text import Texts
from agenttop.model.types import Catalog, DepthLimit

# Findings come in this order, among those of one severity.
_RULES = (
    *unguarded.RULES,
    *runaway.RULES,
    *against_settings.RULES,
    *duplicate_work.RULES,
    *stuck.RULES,
    *missing_tools.RULES,
    *long_context.RULES,
    *waste.RULES,
    *collisions.RULES,
    *sources.RULES,
    *notes.RULES,
)


class Problems(NamedTuple):
    """These are the ids of the agents that are worth a look, the most urgent first."""

    serious: tuple[str, ...]  # They ask, went wrong, were stopped or have a warning.
    noted: tuple[str, ...]  # They have only a note.


def diagnose(
    session: Session,
    catalog: Catalog,
    limit: DepthLimit,
    prices: Prices,
    now: float,
    texts: Texts,
    ignored: Collection[str] = (),
) -> list[Finding]:
    """Return the findings of every rule that is not ignored, the warnings first."""
    agents = ran(session.agents.values())
    families = [Family(agent, ran(session.children(agent))) for agent in agents if agent.children]
    evidence = RuleInput(
        session=session,
        catalog=catalog,
        limit=limit,
        prices=prices,
        now=now,
        texts=texts,
        subagents=agents[1:],
        families=[family for family in families if family.children],
    )
    found: list[Finding] = []
    for rule in _RULES:
        found += rule(evidence)
    return in_order([finding for finding in found if finding.rule not in ignored])


def problems(session: Session, findings: Sequence[Finding]) -> Problems:
    agents = session.agents.values()
    asking = [agent.id for agent in agents if agent.status is Status.ASKING or agent.may_be_asking]
    wrong = [agent for agent in agents if agent.status in WENT_WRONG]
    # A parent that was lost while it waited says less than the child that it waited for.
    wrong.sort(key=lambda agent: agent.status is Status.LOST and bool(agent.children))
    warned = [finding.agent for finding in findings if finding.agent and finding.severity != "note"]
    stopped = [agent.id for agent in session.subagents if _heads_a_stopped_branch(session, agent)]
    serious = dict.fromkeys([*asking, *(agent.id for agent in wrong), *stopped, *warned])
    noted = dict.fromkeys(finding.agent for finding in findings if finding.agent and finding.agent not in serious)
    return Problems(tuple(serious), tuple(noted))


def _heads_a_stopped_branch(session: Session, agent: Agent) -> bool:
    """One stop ends a whole branch, so one visit is enough."""
    if agent.status is not Status.STOPPED:
        return False
    parent = session.agents[agent.parent or MAIN]
    return parent.id == MAIN or parent.status is not Status.STOPPED
