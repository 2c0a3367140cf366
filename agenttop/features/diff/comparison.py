"""This module sets the figures of two runs side by side, to show whether a change helped."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from agenttop.features.diff.align import Pair, align
from agenttop.features.diff.config_differences import ConfigDifference, Setting, config_differences
from agenttop.features.findings.rules.common import by_cause
from agenttop.features.profile.profiler import Profiler
from agenttop.model.agent import Agent
from agenttop.model.profile import Sample
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import ReadBody
from agenttop.model.usage import Spend

_NO_TYPE = "unknown"


class RunFigures(Record, frozen=True, kw_only=True):
    """These are one run's figures, for the whole of it or for one cause, type or agent."""

    cost: float = 0.0  # The priced part.
    tokens: int = 0
    seconds: float | None = None
    agents: int | None = None
    unpriced: bool = False
    lower_bound: bool = False

    @classmethod
    def from_spend(cls, spend: Spend, seconds: float | None, agents: int | None = None) -> RunFigures:
        return cls(
            cost=spend.priced,
            tokens=spend.tokens.total,
            seconds=seconds,
            agents=agents,
            unpriced=spend.unpriced,
            lower_bound=spend.lower_bound,
        )

    @property
    def is_partial(self) -> bool:
        return self.unpriced or self.lower_bound


class ComparisonRow(Record, frozen=True, kw_only=True):
    """A row has both runs' figures for the cause or type that `key` names."""

    key: str
    a: RunFigures
    b: RunFigures


class RunComparison(Record, frozen=True, kw_only=True):
    """A comparison is everything that the diff says about the runs A and B."""

    a: Session
    b: Session
    total: ComparisonRow
    by_cause: Sequence[ComparisonRow]  # The largest difference first, here and by type.
    by_type: Sequence[ComparisonRow]
    pairs: Sequence[Pair]
    changes: Sequence[ConfigDifference]
    not_compared: Sequence[Setting]


def compare(a: Session, b: Session, profiler: Profiler, read: ReadBody, now: float) -> RunComparison:
    """Compare two sessions. Their texts must be resolved, because agents are paired by their descriptions."""
    changes, not_compared = config_differences(a, b, profiler.preamble)
    causes_a = _figures_by_cause(a, profiler.of(a))
    causes_b = _figures_by_cause(b, profiler.of(b))
    no_agents = RunFigures(agents=0)
    return RunComparison(
        a=a,
        b=b,
        total=ComparisonRow(key="", a=_total(a, now), b=_total(b, now)),
        by_cause=_rows(causes_a, causes_b, _absent_cause(a), _absent_cause(b)),
        by_type=_rows(_figures_by_type(a, now), _figures_by_type(b, now), no_agents, no_agents),
        pairs=align(a, b, read),
        changes=changes,
        not_compared=not_compared,
    )


def own_agents(session: Session) -> list[Agent]:
    """Return the main conversation and its subagents."""
    return [session.main, *session.subagents]


def _rows(
    a: Mapping[str, RunFigures], b: Mapping[str, RunFigures], absent_in_a: RunFigures, absent_in_b: RunFigures
) -> list[ComparisonRow]:
    rows = [ComparisonRow(key=key, a=a.get(key, absent_in_a), b=b.get(key, absent_in_b)) for key in {*a, *b}]
    return sorted(rows, key=lambda row: (-round(abs(row.b.cost - row.a.cost), 6), -row.a.cost, row.key))


def _total(session: Session, now: float) -> RunFigures:
    return RunFigures.from_spend(session.main.subtree, _wall_seconds(session, now), session.spawned)


def _wall_seconds(session: Session, now: float) -> float | None:
    """Return the time from the first start to the last end. A background agent may outlast the main conversation."""
    starts = []
    ends = []
    for agent in own_agents(session):
        if agent.started is not None:
            starts.append(agent.started)
            ends.append(agent.started + (agent.seconds(now) or 0.0))
    if not starts:
        return None
    start = min(starts)
    if session.inheritance and session.opened:
        start = session.opened  # A branch starts after the history that it copies.
    return max(0.0, max(ends) - start)


def _figures_by_type(session: Session, now: float) -> dict[str, RunFigures]:
    figures = {}
    for name, agents in by_cause(own_agents(session), lambda agent: agent.type or _NO_TYPE).items():
        spend = Spend.sum(agent.own for agent in agents)
        seconds = sum(agent.seconds(now) or 0.0 for agent in agents)
        figures[name] = RunFigures.from_spend(spend, seconds, agents=sum(agent.ran for agent in agents))
    return figures


def _absent_cause(session: Session) -> RunFigures:
    """What is missing from a run's total may be missing from any cause."""
    return RunFigures(unpriced=session.main.subtree.unpriced, lower_bound=session.main.subtree.lower_bound)


def _figures_by_cause(session: Session, samples: list[Sample]) -> dict[str, RunFigures]:
    costs: dict[str, float] = defaultdict(float)
    tokens: dict[str, float] = defaultdict(float)
    for sample in samples:
        costs[sample.cause] += sample.cost
        tokens[sample.cause] += sample.tokens
    seconds = _seconds_by_cause(session)
    total = session.main.subtree
    return {
        cause: RunFigures(
            cost=cost,
            tokens=round(tokens[cause]),
            seconds=seconds.get(cause),
            unpriced=total.unpriced,
            lower_bound=total.lower_bound,
        )
        for cause, cost in costs.items()
    }


def _seconds_by_cause(session: Session) -> dict[str, float]:
    """Return the time that all agents spent in writing and in tools. A wait for a child is that child's time."""
    spawns = {agent.call_id for agent in session.agents.values()}
    since = (session.opened or 0.0) if session.inheritance else 0.0
    writing = 0.0
    in_tools = 0.0
    for agent in own_agents(session):
        turns = [request for request in agent.work.requests if request.role == "turn"]
        writing += _seconds_covered((request.asked, request.at) for request in turns if request.asked)
        calls = [step for step in agent.work.steps if step.id not in spawns and step.at >= since]
        in_tools += _seconds_covered((step.at, step.ended) for step in calls if step.ended is not None)
    return {"output": writing, "tool": in_tools}


def _seconds_covered(spans: Iterable[tuple[float, float]]) -> float:
    """Return the length of the spans' union, so that calls that run side by side count once."""
    total = 0.0
    reached = float("-inf")
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total
