"""Which type may spawn which, and which did."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from agenttop.analysis.tally import Tally
from agenttop.model.agent import MAIN, WENT_WRONG, Status
from agenttop.model.run import Run
from agenttop.model.types import AgentType, Catalog, Scope

MAIN_TYPE = AgentType(MAIN, "The main conversation.", "built-in")


class Edge(NamedTuple):
    parent: str
    child: str
    declared: bool
    observed: Tally
    off_list: bool  # It happened, though the parent's Agent(...) names others.
    dangling: bool  # No such type exists.
    denied_by: str | None  # The settings file.
    indirect: bool  # Listed for `claude --agent`, and meant for a child to spawn.


class Record(NamedTuple):
    """How a type's instances went."""

    tally: Tally = Tally()
    runs: int = 0
    failures: int = 0
    models: tuple[str, ...] = ()
    median_tokens: float | None = None
    median_cost: float | None = None

    @classmethod
    def of(cls, instances: Sequence[Run]) -> Record:
        spends = [run.own for run in instances if run.own.requests]
        costs = [spend.priced for spend in spends if not spend.unpriced]
        return cls(
            Tally.of(instances),
            sum([run.status is not Status.REFUSED for run in instances]),
            sum([run.status in WENT_WRONG for run in instances]),
            tuple({model: None for run in instances for model in run.models}),
            median([spend.tokens.total for spend in spends]) if spends else None,
            median(costs) if costs else None,
        )


class TypeGraph(NamedTuple):
    catalog: Catalog
    root: str
    types: Mapping[str, AgentType]
    edges: Mapping[str, tuple[Edge, ...]]
    records: Mapping[str, Record]

    def name_of(self, asked: str) -> str:
        """The type's own spelling of a name."""
        return _name_of(self.catalog, asked)


def _name_of(catalog: Catalog, asked: str) -> str:
    found = None if asked == MAIN else catalog.find(asked)
    return found.name if found else asked


def type_graph(
    catalog: Catalog, runs: Iterable[Run] = (), listed: Iterable[tuple[str, bool]] = (), root: str | None = None
) -> TypeGraph:
    """The root is by default what the settings make the main agent."""
    types = {MAIN: MAIN_TYPE} | {each.name: each for each in catalog.types}
    by_type: dict[str, list[Run]] = {}
    by_edge: dict[str, dict[str, list[Run]]] = {}
    for run in runs:
        if run.type:
            name = _name_of(catalog, run.type)
            by_type.setdefault(name, []).append(run)
            if run.parent_type:
                by_edge.setdefault(_name_of(catalog, run.parent_type), {}).setdefault(name, []).append(run)
    records = {name: Record.of(instances) for name, instances in by_type.items()}
    main_agent = catalog.settings.main_agent
    root = _name_of(catalog, root or (main_agent.value if main_agent else MAIN))
    built_in = dict(listed)
    for name in (*built_in, *(name for name, record in records.items() if record.runs), root):
        if _name_of(catalog, name) not in types:
            scope: Scope = "built-in" if built_in.get(name) else "session"
            types[name] = AgentType(name, "Known only from a session.", scope, can_spawn=name in by_edge)

    def edges_of(parent: AgentType) -> tuple[Edge, ...]:
        declared = dict.fromkeys(_name_of(catalog, name) for name in parent.declared or ())
        observed = by_edge.get(parent.name, {})
        return tuple(
            Edge(
                parent.name,
                child,
                child in declared,
                Tally.of(observed[child]) if child in observed else Tally(),
                bool(declared) and child not in declared,
                child not in types or (child in declared and not catalog.find(child) and child not in built_in),
                catalog.settings.denier(child),
                child in catalog.indirect.get(parent.name, ()) and child not in observed,
            )
            for child in {**observed, **declared}
        )

    return TypeGraph(catalog, root, types, {name: edges_of(each) for name, each in types.items()}, records)
