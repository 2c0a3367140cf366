"""Where the guards in force would cut a forecast run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from agenttop.features.planning.forecast import Forecast
from agenttop.model.guard import Guard
from agenttop.model.record import Record


class Cut(Record, frozen=True, kw_only=True):
    limit: Literal["allowlists", "max-depth", "max-agents", "max-cost", "max-branch-cost"]
    value: float | None = None
    agents: int | None = None  # How many would not run, where that can be told.
    spawns: tuple[tuple[str, str], ...] = ()  # Parent and child.


def guard_cuts(plan: Forecast, guards: Sequence[Guard]) -> Iterator[Cut]:
    """Each limit is held against the whole forecast. Every guard must let a spawn through, so the lowest decides."""
    spawned = [level for level in (plan.root, *plan.levels) if level.depth]
    if plan.off_list and any(guard.allowlists for guard in guards):
        yield Cut(limit="allowlists", spawns=plan.off_list)
    depth = min((guard.max_depth for guard in guards if guard.max_depth is not None), default=None)
    if depth is not None and (deeper := sum(level.agents for level in spawned if level.depth > depth)):
        yield Cut(limit="max-depth", value=depth, agents=deeper)
    most = min((guard.max_agents for guard in guards if guard.max_agents is not None), default=None)
    if most is not None and (more := sum(level.agents for level in spawned) - most) > 0:
        yield Cut(limit="max-agents", value=most, agents=more)
    dollars = min((guard.max_cost for guard in guards if guard.max_cost is not None), default=None)
    if dollars is not None and spawned and plan.total.least >= dollars:
        yield Cut(limit="max-cost", value=dollars)
    dollars = min((guard.max_branch_cost for guard in guards if guard.max_branch_cost is not None), default=None)
    if dollars is not None and spawned and branch_cost(plan) >= dollars:
        yield Cut(limit="max-branch-cost", value=dollars)


def branch_cost(plan: Forecast) -> float:
    """The least that a top-level branch comes to, on average."""
    if plan.root.depth:
        return plan.with_root.least
    return plan.below.least / max(1, plan.levels[0].agents)
