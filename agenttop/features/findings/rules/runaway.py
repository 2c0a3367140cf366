"""Warns of a run that grows out of hand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from agenttop.features.findings.rules.common import RuleInput, finding
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.shape import span

RUNAWAY_AGENTS = 30
RUNAWAY_DOLLARS_A_MINUTE = 4.0
_LEVELS_SHOWN = 8
_FIX = "Take the Agent tool from types that should do the work themselves, or cap it with `agenttop guard`."


def runaway(evidence: RuleInput) -> Iterator[Finding]:
    """Warn once if the agents multiply with each level, or else if their spend doubles each minute."""
    warning = _multiplying_agents(evidence) or _doubling_spend(evidence)
    if warning:
        yield warning


def _multiplying_agents(evidence: RuleInput) -> Finding | None:
    if len(evidence.subagents) < RUNAWAY_AGENTS:
        return None
    session = evidence.session
    tops = next((family.children for family in evidence.families if family.parent is session.main), ())
    for burst in _overlapping(tops):
        depths = Counter(agent.depth for top in burst for agent in session.subtree(top) if agent.ran)
        levels = [depths[depth] for depth in sorted(depths)]
        doubles_twice = any(_doubles(levels[start : start + 3]) for start in range(len(levels) - 2))
        if doubles_twice and sum(levels) >= RUNAWAY_AGENTS:
            shown = " → ".join(map(str, levels[:_LEVELS_SHOWN]))
            message = f"Agents multiply with each level: {shown}, {sum(levels)} in all."
            source = burst[0] if len(burst) == 1 else session.main
            return finding("runaway", [source], message, _FIX)
    return None


def _doubling_spend(evidence: RuleInput) -> Finding | None:
    main = evidence.session.main
    if main.subtree.priced - main.own.priced < RUNAWAY_DOLLARS_A_MINUTE:
        return None
    by_minute = _cost_by_minute(evidence.subagents, main.started or 0.0)
    for minute in sorted(by_minute):
        costs = [by_minute.get(minute - back, 0.0) for back in (3, 2, 1, 0)]
        if costs[0] and costs[-1] >= RUNAWAY_DOLLARS_A_MINUTE and _doubles(costs):
            shown = " → ".join(f"${cost:.2f}" for cost in costs)
            return finding("runaway", [main], f"Subagents' spend doubled each minute: {shown}.", _FIX)
    return None


def _cost_by_minute(agents: Sequence[Agent], start: float) -> dict[float, float]:
    costs: dict[float, float] = {}
    for agent in agents:
        for request in agent.work.requests:
            minute = (request.at - start) // 60
            costs[minute] = costs.get(minute, 0.0) + (request.cost or 0.0)
    return costs


def _doubles(numbers: Sequence[float]) -> bool:
    return all(later >= 2 * earlier for earlier, later in pairwise(numbers))


def _overlapping(agents: Sequence[Agent]) -> list[list[Agent]]:
    """Group agents whose times overlap. Separate jobs in one long session do not add up to a runaway."""
    bursts: list[list[Agent]] = []
    latest_end = float("-inf")
    for agent in agents:
        start, end = span(agent)
        if start > latest_end:
            bursts.append([])
        bursts[-1].append(agent)
        latest_end = max(latest_end, end)
    return bursts


RULES = (runaway,)
