"""A forecast says how many agents, tokens and dollars a run of one type can come to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from statistics import fmean
from typing import Literal, NamedTuple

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

_ModelsByType = dict[str, set[str | None]]  # None is a model that is not known.


class Fanout(NamedTuple):
    """A fan-out is how many children one agent starts, with where that figure comes from."""

    children: float
    source: Literal["given", "history", "assumed"]


class Size(Record, frozen=True, kw_only=True):
    """A size is tokens and dollars. Each is None where no past run supports a figure."""

    tokens: Tokens | None
    cost: float | None
    lower_bound: bool = False
    floor: float = 0.0  # Where there is no cost: the least that set-up comes to, plus the parts that have one.
    has_work: bool = True  # Some of it comes from past runs. Otherwise it is set-up alone.

    @property
    def least(self) -> float:
        return self.floor if self.cost is None else self.cost


class Level(Record, frozen=True, kw_only=True):
    """A level holds the expected number of agents of each type at one depth."""

    depth: int
    types: Mapping[str, float]
    size: Size

    @property
    def agents(self) -> int:
        return round(sum(self.types.values()))


class Forecast(Record, frozen=True, kw_only=True):
    """A forecast holds the levels of a run, their totals, and what the figures rest on."""

    root: Level
    levels: tuple[Level, ...]  # Below the root.
    below: Size
    with_root: Size
    main: Size | None  # None where the root is the main conversation.
    total: Size
    fanouts: Mapping[str, Fanout]  # Each spawning type's, and where it comes from.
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
        """Return the whole run's cost over that of the root alone."""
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
    """Forecast a run of the type `root`. With `as_agent` it is the main conversation, and otherwise a subagent."""
    return _Forecaster(graph, sessions, root, fanout, limit, as_agent, floors).forecast(prices)


class _PastRun(NamedTuple):
    """A past run is a finished agent, with the session that it ran in."""

    session: Session
    agent: Agent


def _past_runs(graph: TypeGraph, sessions: Sequence[Session]) -> dict[str, list[_PastRun]]:
    """Group the finished runs by type. One that was cut short says little of what a whole run takes."""
    runs = defaultdict(list)
    for session in sessions:
        for agent in session.agents.values():
            if agent.type and agent.status in (Status.DONE, Status.IDLE) and agent.own.requests:
                runs[graph.name_of(agent.type)].append(_PastRun(session, agent))
    return runs


class _Forecaster:
    """This grows the tree one level at a time, and notes on the way what the report has to explain."""

    def __init__(
        self,
        graph: TypeGraph,
        sessions: Sequence[Session],
        root: str,
        fanout: int | None,
        limit: int | None,
        as_agent: bool,
        floors: Floors,
    ) -> None:
        self._graph = graph
        self._root = root
        self._given_fanout = fanout
        self._limit = limit
        self._deepest = min(limit or MAX_LEVELS, MAX_LEVELS)
        self._as_agent = as_agent
        self._floors = floors
        self._past = _past_runs(graph, sessions)
        self._sizes = {name: _typical([run.agent.own for run in runs]) for name, runs in self._past.items()}
        self._children: dict[str, dict[str, float]] = {}
        self._fanouts: dict[str, Fanout] = {}
        self._refused: dict[str, str] = {}
        self._off_list: dict[tuple[str, str], None] = {}  # The keys are an ordered set.
        self._floor_models: dict[str, frozenset[str | None]] = defaultdict(frozenset)

    def forecast(self, prices: Prices) -> Forecast:
        levels = self._levels()
        cut: tuple[str, ...] = ()
        if levels[-1].depth >= self._deepest:
            cut = tuple(name for name in levels[-1].types if _shares(self._graph, name))
        parts = [(level.size, 1.0) for level in levels]
        with_root = _total(parts)
        main = None
        total = with_root
        if not self._as_agent:
            main = self._main_size(prices)
            total = _total([*parts, (main, 1.0)])
        return Forecast(
            root=levels[0],
            levels=tuple(levels[1:]),
            below=_total(parts[1:]),
            with_root=with_root,
            main=main,
            total=total,
            fanouts=self._fanouts,
            past_runs={name: len(self._past[name]) for level in levels for name in level.types},
            cut=cut,
            refused=self._refused,
            off_list=tuple(self._off_list),
            models=dict(self._floor_models),
        )

    def _levels(self) -> list[Level]:
        """Return the root's level and those below it, down to the depth limit or the last that has an agent."""
        root_model = self._floors.model_of(self._graph.types[self._root], self._floors.main_model, self._as_agent)
        models = {self._root: {root_model}}
        depth = 0 if self._as_agent else 1
        levels = [self._level(depth, {self._root: 1.0}, models)]
        while depth < self._deepest:
            counts, models = self._spawned_by(levels[-1], models)
            if round(sum(counts.values())) == 0:
                break
            depth += 1
            levels.append(self._level(depth, counts, models))
        return levels

    def _spawned_by(self, level: Level, parent_models: _ModelsByType) -> tuple[dict[str, float], _ModelsByType]:
        """Return how many agents of each type a level spawns, and the models that they may run on."""
        counts: dict[str, float] = defaultdict(float)
        models: _ModelsByType = defaultdict(set)
        for parent, parents in level.types.items():
            for child, per_parent in self._children_of(parent).items():
                counts[child] += parents * per_parent
                for model in parent_models[parent]:
                    models[child].add(self._floors.model_of(self._graph.types[child], model))
                if per_parent and not self._graph.types[parent].allows(child):
                    self._off_list[parent, child] = None
        return {name: count for name, count in counts.items() if count}, models

    def _level(self, depth: int, counts: Mapping[str, float], models: _ModelsByType) -> Level:
        parts = []
        for name, count in counts.items():
            spawns = depth < self._deepest and sum(self._children_of(name).values()) >= 1
            size = self._sizes.get(name)
            if size is None:
                size = self._floor(self._graph.types[name], models[name], spawns, is_main=depth == 0)
            parts.append((size, count))
        return Level(depth=depth, types=counts, size=_total(parts))

    def _children_of(self, name: str) -> dict[str, float]:
        """Return how many children of each type one agent of this type starts."""
        if name in self._children:
            return self._children[name]
        children = {}
        shares = _shares(self._graph, name)
        if shares:
            self._fanouts[name] = self._fanout(name)
        for child, share in shares.items():
            if reason := self._refusal(child):
                self._refused[child] = reason
            else:
                children[child] = share * self._fanouts[name].children
        self._children[name] = children
        return children

    def _fanout(self, name: str) -> Fanout:
        if self._given_fanout is not None:
            return Fanout(self._given_fanout, "given")
        # A run at the depth limit could not spawn, so it says nothing of the fan-out.
        runs = [run for run in self._past[name] if self._limit is None or run.agent.depth < self._limit]
        if not runs:
            return Fanout(ASSUMED_FANOUT, "assumed")
        return Fanout(fmean(len(ran(run.session.children(run.agent))) for run in runs), "history")

    def _refusal(self, child: str) -> str | None:
        """Return why Claude Code would refuse to spawn this type, or None if it would start."""
        graph = self._graph
        if child not in graph.types:
            return "no such type"
        if graph.catalog.settings.denying_file(child):
            return "denied by settings"
        if self._as_agent and graph.types[self._root].declared and child not in graph.catalog.children[self._root]:
            return f"not on the list of {self._root}, which under --agent binds the whole tree"
        return None

    def _floor(self, definition: AgentType, models: Set[str | None], spawns: bool, is_main: bool) -> Size:
        """Size a type that has no past run by its set-up alone, on the cheapest of its models."""
        self._floor_models[definition.name] |= models
        least = min(self._floors.least_cost(definition, model, spawns, is_main) or 0.0 for model in models)
        return Size(tokens=None, cost=None, floor=least, has_work=False)

    def _main_size(self, prices: Prices) -> Size:
        """Size what the main conversation pays to spawn the root and take its answer."""
        runs = self._past[self._root][:_RUNS_FOR_MAIN]
        shares = [main_share(run.session, run.agent, prices) for run in runs]
        known = [share for share in shares if share]
        if known:
            return _typical(known)
        return self._floor(MAIN_TYPE, {self._floors.main_model}, spawns=True, is_main=True)


def _shares(graph: TypeGraph, name: str) -> dict[str, float]:
    """Divide a type's children as in past runs, or else evenly among the types that it names."""
    definition = graph.types[name]
    edges = graph.edges[name]
    if not definition.can_spawn:
        return {}
    weights = {}
    for edge in edges:
        started = sum(number for status, number in edge.observed.statuses if status is not Status.REFUSED)
        if started and edge.child in graph.types:
            weights[edge.child] = started
    if not weights:
        weights = {edge.child: 1 for edge in edges if edge.declared and not edge.indirect}
    if not weights:
        weights = {DEFAULT_TYPE: 1}
    total = sum(weights.values())
    return {child: weight / total for child, weight in weights.items()}


def _typical(runs: Sequence[Spend]) -> Size:
    """Return the mean, since a total of many follows the mean and not the median."""
    costs = [run.priced for run in runs if not run.unpriced]
    tokens = Tokens(*(round(total / len(runs)) for total in astuple(Tokens.sum(run.tokens for run in runs))))
    return Size(
        tokens=tokens,
        cost=fmean(costs) if costs else None,
        lower_bound=any(run.lower_bound for run in runs),
        floor=fmean(run.priced for run in runs),
    )


def _total(parts: Sequence[tuple[Size, float]]) -> Size:
    """Add up sizes, each so many times. A figure is known only if every part has it."""
    tokens = [Tokens(*(round(kind * times) for kind in astuple(size.tokens))) for size, times in parts if size.tokens]
    costs = [size.cost * times for size, times in parts if size.cost is not None]
    return Size(
        tokens=Tokens.sum(tokens) if len(tokens) == len(parts) else None,
        cost=sum(costs, 0.0) if len(costs) == len(parts) else None,
        lower_bound=any(size.lower_bound for size, _ in parts),
        floor=sum(size.least * times for size, times in parts),
        has_work=not parts or any(size.has_work for size, _ in parts),
    )
