"""How many agents, tokens and dollars a run of one type can come to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from functools import cache
from statistics import fmean

from msgspec.structs import astuple

from agenttop.cost.prices import Prices
from agenttop.features.planning.floor import Floors
from agenttop.features.planning.main_share import main_share
from agenttop.features.planning.type_graph import MAIN_TYPE, TypeGraph
from agenttop.model.agent import Agent, Status
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.shape import ran
from agenttop.model.types import DEFAULT_TYPE, AgentType
from agenttop.model.usage import Spend, Tokens

ASSUMED_FANOUT = 3
MAX_LEVELS = 30
_RUNS_FOR_MAIN = 50

_Models = Set[str | None]


class Size(Record, frozen=True, kw_only=True):
    """None where no past run supports a figure."""

    tokens: Tokens | None
    cost: float | None
    lower_bound: bool = False
    floor: float = 0.0  # Where there is no cost: the least that set-up comes to, plus the parts that have one.

    @property
    def least(self) -> float:
        return self.floor if self.cost is None else self.cost


class Level(Record, frozen=True, kw_only=True):
    depth: int
    types: Mapping[str, float]
    size: Size

    @property
    def agents(self) -> int:
        return round(sum(self.types.values()))


class Forecast(Record, frozen=True, kw_only=True):
    root: Level
    levels: tuple[Level, ...]  # Below the root.
    below: Size
    with_root: Size
    main: Size | None  # None where the root is the main conversation.
    total: Size
    fanouts: Mapping[str, tuple[float, str]]  # Each spawning type's, and where it comes from.
    past_runs: Mapping[str, int]
    cut: tuple[str, ...]  # Types that would spawn, but for the depth limit.
    refused: Mapping[str, str]  # Types that are wanted and would not start, and why.
    off_list: tuple[tuple[str, str], ...]  # A parent, and a child that its Agent(...) does not name.
    models: Mapping[str, frozenset[str | None]]  # Of those that have a floor. None is a model that is not known.

    @property
    def agents(self) -> int:
        return sum(level.agents for level in self.levels)

    @property
    def multiple(self) -> float | None:
        """The whole run's cost over that of the root alone."""
        return self.with_root.cost / self.root.size.cost if self.with_root.cost and self.root.size.cost else None


def forecast(
    graph: TypeGraph,
    sessions: Sequence[Session],
    root: str,
    fanout: int | None,
    limit: int | None,
    as_agent: bool,
    floors: Floors,
    prices: Prices,
) -> Forecast:
    past: dict[str, list[tuple[Session, Agent]]] = defaultdict(list)
    for session in sessions:
        for run in session.agents.values():
            # One that was cut short says little of what a whole run takes.
            if run.type and run.status in (Status.DONE, Status.IDLE) and run.own.requests:
                past[graph.name_of(run.type)].append((session, run))
    sizes = {name: _typical([run.own for _, run in its]) for name, its in past.items()}
    allowed = set(graph.catalog.children[root]) if as_agent and graph.types[root].declared else None
    fanouts: dict[str, tuple[float, str]] = {}
    refused: dict[str, str] = {}

    @cache
    def children_of(name: str) -> dict[str, float]:
        shares = _shares(graph, name)
        if shares:
            could = ((session, run) for session, run in past[name] if limit is None or run.depth < limit)
            fanouts[name] = _fanout(fanout, [len(ran(session.children(run))) for session, run in could])
        for child in shares:
            if child not in graph.types:
                refused[child] = "no such type"
            elif graph.catalog.settings.denier(child):
                refused[child] = "denied by settings"
            elif allowed is not None and child not in allowed:
                refused[child] = f"not on the list of {root}, which under --agent binds the whole tree"
        return {child: share * fanouts[name][0] for child, share in shares.items() if child not in refused}

    floored: dict[str, frozenset[str | None]] = defaultdict(frozenset)

    def floor(definition: AgentType, models: _Models, spawns: bool, is_main: bool) -> Size:
        floored[definition.name] |= models
        least = min(floors.of(definition, model, spawns, is_main) or 0.0 for model in models)
        return Size(tokens=None, cost=None, floor=least)

    def level(depth: int, types: Mapping[str, float], models: Mapping[str, _Models]) -> Level:
        def size(name: str) -> Size:
            spawns = depth < deepest and sum(children_of(name).values()) >= 1
            return sizes.get(name) or floor(graph.types[name], models[name], spawns, is_main=not depth)

        return Level(depth=depth, types=types, size=_total([(size(name), n) for name, n in types.items()]))

    deepest = min(limit or MAX_LEVELS, MAX_LEVELS)
    models = {root: {floors.model_of(graph.types[root], floors.main_model, is_main=as_agent)}}
    levels = [level(0 if as_agent else 1, {root: 1.0}, models)]
    cut: tuple[str, ...] = ()
    off_list: dict[tuple[str, str], None] = {}
    while True:
        last = levels[-1]
        if last.depth >= deepest:
            cut = tuple(name for name in last.types if _shares(graph, name))
            break
        below: dict[str, float] = defaultdict(float)
        above, models = models, defaultdict(set)
        for name, number in last.types.items():
            for child, each in children_of(name).items():
                below[child] += number * each
                models[child] |= {floors.model_of(graph.types[child], model) for model in above[name]}
                if each and not graph.types[name].allows(child):
                    off_list[name, child] = None
        if round(sum(below.values())) == 0:
            break
        levels.append(level(last.depth + 1, {name: number for name, number in below.items() if number}, models))
    main = None
    if not as_agent:
        shares = [share for pair in past[root][:_RUNS_FOR_MAIN] if (share := main_share(*pair, prices))]
        main = _typical(shares) if shares else floor(MAIN_TYPE, {floors.main_model}, spawns=True, is_main=True)
    counted = {name: len(past[name]) for each in levels for name in each.types}
    parts = [(each.size, 1.0) for each in levels]
    return Forecast(
        root=levels[0],
        levels=tuple(levels[1:]),
        below=_total(parts[1:]),
        with_root=_total(parts),
        main=main,
        total=_total([*parts, (main, 1.0)] if main else parts),
        fanouts=fanouts,
        past_runs=counted,
        cut=cut,
        refused=refused,
        off_list=tuple(off_list),
        models=dict(floored),
    )


def _shares(graph: TypeGraph, name: str) -> dict[str, float]:
    """How a type's children divide: as they did, else evenly among those that it names for itself."""
    definition, edges = graph.types[name], graph.edges[name]
    if not definition.can_spawn:
        return {}
    weights = {
        edge.child: started
        for edge in edges
        if edge.child in graph.types
        and (started := sum(number for status, number in edge.observed.statuses if status is not Status.REFUSED))
    }
    weights = weights or {edge.child: 1 for edge in edges if edge.declared and not edge.indirect} or {DEFAULT_TYPE: 1}
    total = sum(weights.values())
    return {child: weight / total for child, weight in weights.items()}


def _fanout(given: int | None, past: Sequence[int]) -> tuple[float, str]:
    if given is not None:
        return given, "given"
    return (fmean(past), "history") if past else (ASSUMED_FANOUT, "assumed")


def _typical(runs: Sequence[Spend]) -> Size:
    """The mean, since a total of many follows the mean and not the median."""
    costs = [run.priced for run in runs if not run.unpriced]
    tokens = Tokens(*(round(total / len(runs)) for total in astuple(Tokens.sum(run.tokens for run in runs))))
    return Size(
        tokens=tokens,
        cost=fmean(costs) if costs else None,
        lower_bound=any(run.lower_bound for run in runs),
        floor=fmean(run.priced for run in runs),
    )


def _total(parts: Sequence[tuple[Size, float]]) -> Size:
    tokens = [Tokens(*(round(kind * times) for kind in astuple(size.tokens))) for size, times in parts if size.tokens]
    costs = [size.cost * times for size, times in parts if size.cost is not None]
    return Size(
        tokens=Tokens.sum(tokens) if len(tokens) == len(parts) else None,
        cost=sum(costs, 0.0) if len(costs) == len(parts) else None,
        lower_bound=any(size.lower_bound for size, _ in parts),
        floor=sum(size.least * times for size, times in parts),
    )
