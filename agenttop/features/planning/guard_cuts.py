"""This module finds where the guards in force would cut a forecast run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from agenttop.features.planning.forecast import Forecast, Level
from agenttop.model.guard import Guard
from agenttop.model.record import Record


class Cut(Record, frozen=True, kw_only=True):
    """A cut is one limit that the run would reach."""

    limit: Literal["allowlists", "max-depth", "max-agents", "max-cost", "max-branch-cost"]
    value: float | None = None
    agents: int | None = None  # How many would not run, where that can be told.
    spawns: tuple[tuple[str, str], ...] = ()  # Parent and child.


def guard_cuts(plan: Forecast, guards: Sequence[Guard]) -> Iterator[Cut]:
    """Yield each limit that the run would reach. Each is held against the whole forecast."""
    if plan.off_list and any(guard.allowlists for guard in guards):
        yield Cut(limit="allowlists", spawns=plan.off_list)
    subagent_levels = [level for level in (plan.root, *plan.levels) if level.depth]
    if subagent_levels:
        yield from _size_cuts(subagent_levels, guards)
        yield from _cost_cuts(plan, guards)


def _size_cuts(levels: Sequence[Level], guards: Sequence[Guard]) -> Iterator[Cut]:
    max_depth = _lowest(guard.max_depth for guard in guards)
    if max_depth is not None:
        too_deep = sum(level.agents for level in levels if level.depth > max_depth)
        if too_deep:
            yield Cut(limit="max-depth", value=max_depth, agents=too_deep)
    max_agents = _lowest(guard.max_agents for guard in guards)
    agents = sum(level.agents for level in levels)
    if max_agents is not None and agents > max_agents:
        yield Cut(limit="max-agents", value=max_agents, agents=agents - int(max_agents))


def _cost_cuts(plan: Forecast, guards: Sequence[Guard]) -> Iterator[Cut]:
    max_cost = _lowest(guard.max_cost for guard in guards)
    if max_cost is not None and plan.total.least >= max_cost:
        yield Cut(limit="max-cost", value=max_cost)
    max_branch_cost = _lowest(guard.max_branch_cost for guard in guards)
    if max_branch_cost is not None and branch_cost(plan) >= max_branch_cost:
        yield Cut(limit="max-branch-cost", value=max_branch_cost)


def _lowest(limits: Iterable[float | None]) -> float | None:
    """Return the limit that decides: every guard must let a spawn through, so it is the lowest."""
    return min((limit for limit in limits if limit is not None), default=None)


def branch_cost(plan: Forecast) -> float:
    """Return the least that a top-level branch comes to, on average."""
    if plan.root.depth:
        return plan.with_root.least
    return plan.below.least / max(1, plan.levels[0].agents)
