"""Two runs side by side: did the change help?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from agenttop.features.diff.align import Pair, align
from agenttop.features.diff.config_differences import ConfigDifference, What, changes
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
    cost: float = 0.0  # The priced part.
    tokens: int = 0
    seconds: float | None = None
    agents: int | None = None
    unpriced: bool = False
    lower_bound: bool = False

    @classmethod
    def of(cls, spend: Spend, seconds: float | None, agents: int | None = None) -> RunFigures:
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
    key: str
    a: RunFigures
    b: RunFigures


class RunComparison(Record, frozen=True, kw_only=True):
    a: Session
    b: Session
    total: ComparisonRow
    by_cause: Sequence[ComparisonRow]  # The largest difference first, here and by type.
    by_type: Sequence[ComparisonRow]
    pairs: Sequence[Pair]
    changes: Sequence[ConfigDifference]
    not_compared: Sequence[What]


def compare(a: Session, b: Session, profiler: Profiler, read: ReadBody, now: float) -> RunComparison:
    """The sessions have their words, which the pairing goes by."""
    found, not_compared = changes(a, b, profiler.preamble)
    return RunComparison(
        a=a,
        b=b,
        total=ComparisonRow(key="", a=_total(a, now), b=_total(b, now)),
        by_cause=_rows(_causes(a, profiler.of(a)), _causes(b, profiler.of(b)), (_no_cause(a), _no_cause(b))),
        by_type=_rows(_types(a, now), _types(b, now), (RunFigures(agents=0), RunFigures(agents=0))),
        pairs=align(a, b, read),
        changes=found,
        not_compared=not_compared,
    )


def _rows(
    a: Mapping[str, RunFigures], b: Mapping[str, RunFigures], absent: tuple[RunFigures, RunFigures]
) -> list[ComparisonRow]:
    rows = (ComparisonRow(key=key, a=a.get(key, absent[0]), b=b.get(key, absent[1])) for key in {**a, **b})
    return sorted(rows, key=lambda row: (-round(abs(row.b.cost - row.a.cost), 6), -row.a.cost, row.key))


def _own(session: Session) -> list[Agent]:
    return [session.main, *session.subagents]


def _total(session: Session, now: float) -> RunFigures:
    """A background agent may outlast the main conversation, and a branch starts after the history that it copies."""
    timed = [(agent.started, agent.seconds(now) or 0.0) for agent in _own(session) if agent.started is not None]
    seconds = None
    if timed:
        start = session.opened if session.inheritance and session.opened else min(at for at, _ in timed)
        seconds = max(0.0, max(at + length for at, length in timed) - start)
    return RunFigures.of(session.main.subtree, seconds, session.spawned)


def _types(session: Session, now: float) -> dict[str, RunFigures]:
    return {
        name: RunFigures.of(
            Spend.sum(agent.own for agent in agents),
            sum(agent.seconds(now) or 0.0 for agent in agents),
            sum(agent.ran for agent in agents),
        )
        for name, agents in by_cause(_own(session), lambda agent: agent.type or _NO_TYPE).items()
    }


def _no_cause(session: Session) -> RunFigures:
    """What is missing from a run's total may be missing from any cause."""
    return RunFigures(unpriced=session.main.subtree.unpriced, lower_bound=session.main.subtree.lower_bound)


def _causes(session: Session, samples: list[Sample]) -> dict[str, RunFigures]:
    costs: dict[str, float] = defaultdict(float)
    tokens: dict[str, float] = defaultdict(float)
    for sample in samples:
        costs[sample.cause] += sample.cost
        tokens[sample.cause] += sample.tokens
    seconds, total = _seconds_by_cause(session), session.main.subtree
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
    """The time of all agents in writing and in tools. To wait for a child is that child's time."""
    spawns = {agent.call_id for agent in session.agents.values()}
    writing = in_tools = 0.0
    for agent in _own(session):
        turns = [request for request in agent.work.requests if request.role == "turn"]
        writing += _covered((request.asked, request.at) for request in turns if request.asked)
        since = (session.opened or 0.0) if session.inheritance else 0.0
        calls = (step for step in agent.work.steps if step.id not in spawns and step.at >= since)
        in_tools += _covered((step.at, step.ended) for step in calls if step.ended is not None)
    return {"output": writing, "tool": in_tools}


def _covered(spans: Iterable[tuple[float, float]]) -> float:
    """Calls that run side by side count once."""
    total, reached = 0.0, float("-inf")
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total
