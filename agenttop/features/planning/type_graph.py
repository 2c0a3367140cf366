"""The type graph says which type may spawn which, and which did."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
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

_ByType = dict[str, list[Agent]]


class Edge(Record, frozen=True, kw_only=True):
    """An edge says that one type names another as its child, or spawned it."""

    parent: str
    child: str
    declared: bool
    observed: Tally = Tally()
    off_list: bool = False  # It happened, though the parent's Agent(...) names others.
    dangling: bool = False  # No such type exists.
    denied_by: str | None = None  # The settings file.
    indirect: bool = False  # Listed for `claude --agent`, and meant for a child to spawn.


class TrackRecord(Record, frozen=True, kw_only=True):
    """A track record sums up how a type's instances went."""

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
    """A design is the graph before any run. Frames share one, so it is compared by identity."""

    types: Mapping[str, AgentType]
    edges: Mapping[str, tuple[Edge, ...]]


class TypeGraph(Record, frozen=True, kw_only=True):
    """The graph holds the types, their edges by parent, and their track records."""

    catalog: Catalog
    root: str
    types: Mapping[str, AgentType]
    edges: Mapping[str, tuple[Edge, ...]]
    records: Mapping[str, TrackRecord]
    design: Design
    observed: tuple[Edge, ...]

    def name_of(self, asked: str) -> str:
        """Return the type's own spelling of a name."""
        return _name_of(self.catalog, asked)


_designs: LastResult[Design] = LastResult()


def _name_of(catalog: Catalog, asked: str) -> str:
    found = None if asked == MAIN else catalog.find(asked)
    return found.name if found else asked


def type_graph(
    catalog: Catalog, sessions: Iterable[Session] = (), listed: Iterable[tuple[str, bool]] = (), root: str | None = None
) -> TypeGraph:
    """Join the definitions with the sessions' runs. By default the root is what the settings make the main agent.

    `listed` holds the types that a session had, each with whether it is built in.
    """
    by_type, by_parent = _group_agents(catalog, sessions)
    records = {name: TrackRecord.of(instances) for name, instances in by_type.items()}
    if not root:
        main_agent = catalog.settings.main_agent
        root = main_agent.value if main_agent else MAIN
    root = _name_of(catalog, root)
    built_in = dict(listed)
    ran = [name for name, record in records.items() if record.runs]
    unwritten = _unwritten_types(catalog, [*built_in, *ran, root], built_in, by_parent)
    key = (catalog, list(unwritten.values()), set(built_in))
    design = _designs.get(key, lambda: _design(catalog, unwritten, set(built_in)))
    edges = dict(design.edges)
    observed: list[Edge] = []
    for parent, children in by_parent.items():
        if parent in edges:
            taken = _taken_edges(catalog, design, parent, children)
            untaken = [edge for edge in edges[parent] if edge.child not in children]
            edges[parent] = (*taken, *untaken)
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


def _group_agents(catalog: Catalog, sessions: Iterable[Session]) -> tuple[_ByType, dict[str, _ByType]]:
    """Group the agents by their type, and again by their parent's type and then their own."""
    by_type: _ByType = {}
    by_parent: dict[str, _ByType] = {}
    name_of = cache(partial(_name_of, catalog))
    for session in sessions:
        for agent in session.agents.values():
            if not agent.type or agent.inherited:
                continue
            name = name_of(agent.type)
            by_type.setdefault(name, []).append(agent)
            parent_type = session.agents[agent.parent].type if agent.parent else None
            if parent_type:
                children = by_parent.setdefault(name_of(parent_type), {})
                children.setdefault(name, []).append(agent)
    return by_type, by_parent


def _unwritten_types(
    catalog: Catalog, names: Iterable[str], built_in: Mapping[str, bool], parents: Container[str]
) -> dict[str, AgentType]:
    """Make a type for each of the names that no file defines."""
    unwritten = {}
    for name in names:
        if name != MAIN and catalog.find(name) is None:
            scope: Scope = "built-in" if built_in.get(name) else "session"
            unwritten[name] = AgentType(
                name=name, description="Known only from a session.", scope=scope, can_spawn=name in parents
            )
    return unwritten


def _taken_edges(catalog: Catalog, design: Design, parent: str, children: _ByType) -> list[Edge]:
    """Return an edge, with its tally, for each type that this parent spawned."""
    declared = {edge.child: edge for edge in design.edges[parent]}
    taken = []
    for child, instances in children.items():
        edge = declared.get(child)
        if edge is None:
            edge = Edge(
                parent=parent,
                child=child,
                declared=False,
                off_list=bool(declared),
                dangling=child not in design.types,
                denied_by=catalog.settings.denying_file(child),
            )
        taken.append(replace(edge, observed=Tally.of(instances), indirect=False))
    return taken


def _design(catalog: Catalog, unwritten: Mapping[str, AgentType], listed: set[str]) -> Design:
    types = {MAIN: MAIN_TYPE, **{definition.name: definition for definition in catalog.types}, **unwritten}
    declared = {name for definition in catalog.types for name in definition.declared or ()}
    names = {name: _name_of(catalog, name) for name in declared}
    deniers = {name: catalog.settings.denying_file(name) for name in names.values()}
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
            for child in dict.fromkeys(names[name] for name in parent.declared or ())
        )

    return Design(types=types, edges={name: edges_of(definition) for name, definition in types.items()})
