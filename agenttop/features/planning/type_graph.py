"""Which type may spawn which, and which did."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from statistics import median

from msgspec.structs import replace

from agenttop.model.agent import MAIN, WENT_WRONG, Agent
from agenttop.model.last_result import LastResult
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.tally import Tally
from agenttop.model.types import AgentType, Catalog, Scope

MAIN_TYPE = AgentType(name=MAIN, description="The main conversation.", scope="built-in")


class Edge(Record, frozen=True, kw_only=True):
    parent: str
    child: str
    declared: bool
    observed: Tally = Tally()
    off_list: bool = False  # It happened, though the parent's Agent(...) names others.
    dangling: bool = False  # No such type exists.
    denied_by: str | None = None  # The settings file.
    indirect: bool = False  # Listed for `claude --agent`, and meant for a child to spawn.


class TrackRecord(Record, frozen=True, kw_only=True):
    """How a type's instances went."""

    tally: Tally = Tally()
    runs: int = 0
    failures: int = 0
    models: tuple[str, ...] = ()
    median_tokens: float | None = None
    median_cost: float | None = None

    @classmethod
    def of(cls, instances: Sequence[Agent]) -> TrackRecord:
        spends = [run.own for run in instances if run.own.requests]
        costs = [spend.priced for spend in spends if not spend.unpriced]
        return cls(
            tally=Tally.of(instances),
            runs=sum([run.ran for run in instances]),
            failures=sum([run.status in WENT_WRONG for run in instances]),
            models=tuple({model: None for run in instances for model in run.work.models}),
            median_tokens=median([spend.tokens.total for spend in spends]) if spends else None,
            median_cost=median(costs) if costs else None,
        )


@dataclass(frozen=True, eq=False)
class Design:
    """The graph before any run. It is made once for all the frames that share it, and compared by identity."""

    types: Mapping[str, AgentType]
    edges: Mapping[str, tuple[Edge, ...]]


class TypeGraph(Record, frozen=True, kw_only=True):
    catalog: Catalog
    root: str
    types: Mapping[str, AgentType]
    edges: Mapping[str, tuple[Edge, ...]]
    records: Mapping[str, TrackRecord]
    design: Design
    observed: tuple[Edge, ...]

    def name_of(self, asked: str) -> str:
        """The type's own spelling of a name."""
        return _name_of(self.catalog, asked)


_designs: LastResult[Design] = LastResult()


def _name_of(catalog: Catalog, asked: str) -> str:
    found = None if asked == MAIN else catalog.find(asked)
    return found.name if found else asked


def type_graph(
    catalog: Catalog, sessions: Iterable[Session] = (), listed: Iterable[tuple[str, bool]] = (), root: str | None = None
) -> TypeGraph:
    """The root is by default what the settings make the main agent."""
    by_type: dict[str, list[Agent]] = {}
    by_edge: dict[str, dict[str, list[Agent]]] = {}
    name_of = cache(partial(_name_of, catalog))
    for agents in (session.agents for session in sessions):
        for agent in agents.values():
            if agent.type and not agent.inherited:
                by_type.setdefault(name := name_of(agent.type), []).append(agent)
                if agent.parent and (parent_type := agents[agent.parent].type):
                    by_edge.setdefault(name_of(parent_type), {}).setdefault(name, []).append(agent)
    records = {name: TrackRecord.of(instances) for name, instances in by_type.items()}
    main_agent = catalog.settings.main_agent
    root = _name_of(catalog, root or (main_agent.value if main_agent else MAIN))
    built_in = dict(listed)
    unwritten: dict[str, AgentType] = {}
    for name in (*built_in, *(name for name, record in records.items() if record.runs), root):
        if name != MAIN and catalog.find(name) is None:
            scope: Scope = "built-in" if built_in.get(name) else "session"
            unwritten[name] = AgentType(
                name=name, description="Known only from a session.", scope=scope, can_spawn=name in by_edge
            )
    key = catalog, list(unwritten.values()), set(built_in)
    design = _designs.get(key, lambda: _design(catalog, unwritten, set(built_in)))
    edges, observed = dict(design.edges), []
    for parent in filter(edges.__contains__, by_edge):
        declared = {edge.child: edge for edge in edges[parent]}
        is_bound = bool(declared)
        taken = []
        for child, instances in by_edge[parent].items():
            edge = declared.pop(child, None) or Edge(
                parent=parent,
                child=child,
                declared=False,
                off_list=is_bound,
                dangling=child not in design.types,
                denied_by=catalog.settings.denier(child),
            )
            taken.append(replace(edge, observed=Tally.of(instances), indirect=False))
        edges[parent] = (*taken, *declared.values())
        observed += taken
    return TypeGraph(
        catalog=catalog,
        root=root,
        types=design.types,
        edges=edges,
        records=records,
        design=design,
        observed=tuple(observed),
    )


def _design(catalog: Catalog, unwritten: Mapping[str, AgentType], listed: set[str]) -> Design:
    types = {MAIN: MAIN_TYPE, **{each.name: each for each in catalog.types}, **unwritten}
    declared = {name for each in catalog.types for name in each.declared or ()}
    names = {name: _name_of(catalog, name) for name in declared}
    deniers = {name: catalog.settings.denier(name) for name in names.values()}
    dangling = {name for name in deniers if not catalog.find(name) and name not in listed}

    def edges_of(parent: AgentType) -> tuple[Edge, ...]:
        return tuple(
            Edge(
                parent=parent.name,
                child=child,
                declared=True,
                dangling=child in dangling,
                denied_by=deniers[child],
                indirect=catalog.reach.is_indirect(parent.name, child),
            )
            for child in dict.fromkeys(map(names.__getitem__, parent.declared or ()))
        )

    return Design(types=types, edges={name: edges_of(each) for name, each in types.items()})
