"""A run's findings, and the agents worth a look."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from agenttop.cost.prices import Prices
from agenttop.features.findings.rules import collisions, missing_tools, notes, sources, unguarded, warnings, waste
from agenttop.features.findings.rules.common import RuleInput
from agenttop.model.agent import WENT_WRONG, Status
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.shape import ran
from agenttop.model.text import Texts
from agenttop.model.types import Catalog, DepthLimit


def diagnose(
    session: Session,
    catalog: Catalog,
    limit: DepthLimit,
    prices: Prices,
    now: float,
    texts: Texts,
    ignored: Collection[str] = (),
) -> list[Finding]:
    """Warnings first."""
    agents = ran(session.agents.values())
    families = [(agent, its) for agent in agents if agent.children and (its := ran(session.children(agent)))]
    evidence = RuleInput(
        session=session,
        catalog=catalog,
        limit=limit,
        prices=prices,
        now=now,
        texts=texts,
        subagents=agents[1:],
        families=families,
    )
    found: list[Finding] = []
    for rule in (
        *unguarded.RULES,
        *warnings.RULES,
        *missing_tools.RULES,
        *waste.RULES,
        *collisions.RULES,
        *sources.RULES,
        *notes.RULES,
    ):
        found += rule(evidence)
    return [finding for finding in found if finding.rule not in ignored]


def problems(session: Session, findings: Sequence[Finding]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Ids of who asks, what went wrong and who has a warning; and of those that have only a note."""
    agents = session.agents.values()
    asking = [agent.id for agent in agents if agent.status is Status.ASKING or agent.may_be_asking]
    wrong = [agent for agent in agents if agent.status in WENT_WRONG]
    # A parent that was lost while it waited says less than the child that it waited for.
    wrong.sort(key=lambda agent: agent.status is Status.LOST and bool(agent.children))
    warned = (finding.agent for finding in findings if finding.agent and finding.severity != "note")
    serious = dict.fromkeys([*asking, *(agent.id for agent in wrong), *warned])
    return tuple(serious), tuple({f.agent: None for f in findings if f.agent and f.agent not in serious})
