"""The type graph is laid out as a tree: each type opens once, and the ones in use come first."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Literal

from msgspec.structs import replace

from agenttop.features.planning.type_graph import Edge, TypeGraph
from agenttop.model.agent import MAIN
from agenttop.model.last_result import LastResult
from agenttop.model.record import Record
from agenttop.model.types import AgentType, Skipped

_FEW = 8  # More unused types than this in one place go into a group.
_MANY_TYPES = 24  # Beyond these, a type that has spawned nothing starts folded.
_MANY_EDGES = 2000  # Beyond these, a long run of repeats is one row.


class TypeNode(Record, frozen=True, kw_only=True):
    """A node is one row: a type, a repeat of one, a group or a skipped file."""

    label: str
    children: tuple[str, ...] = ()
    type: AgentType | None = None  # None for a group, a skipped file and a dangling name.
    edge: Edge | None = None
    repeat: Literal["cycle", "shared"] | None = None
    shadowed: bool = False
    skipped: Skipped | None = None
    folded: bool = False  # To begin with.


class TypeTree(Record, frozen=True):
    """The tree holds its rows by id, and the ids of the top rows."""

    roots: tuple[str, ...]
    nodes: Mapping[str, TypeNode]


def node_id(type_name: str) -> str:
    """Return the id of the row at which a type opens."""
    return f"type:{type_name}"


_layouts: LastResult[TypeTree] = LastResult()


def type_tree(graph: TypeGraph) -> TypeTree:
    """The layout changes only when a new edge is taken. Between those times, only the counts do."""
    shape = graph.design, graph.root, MAIN in graph.records, [(edge.parent, edge.child) for edge in graph.observed]
    layout = _layouts.get(shape, lambda: _Layout(graph).tree())
    nodes = dict(layout.nodes)
    for edge in graph.observed:
        key = _repeat_id(edge) if _repeat_id(edge) in nodes else node_id(edge.child)
        nodes[key] = replace(nodes[key], edge=edge)
    return TypeTree(roots=layout.roots, nodes=nodes)


def _repeat_id(edge: Edge) -> str:
    return f"edge:{edge.parent}>{edge.child}"


class _Layout:
    """This lays the graph out as rows. A type opens at its home edge, and is a mere repeat under any other."""

    def __init__(self, graph: TypeGraph) -> None:
        self._graph = graph
        self._homes, self._tops = _homes(graph)
        self._nodes: dict[str, TypeNode] = {}
        self._tangled = sum(len(edges) for edges in graph.edges.values()) > _MANY_EDGES

    def tree(self) -> TypeTree:
        for name in self._homes:
            self._add_type(name)
        tops = self._adopt_tops()
        roots = (node_id(self._graph.root), *self._scope_groups(tops), *self._unloaded_groups())
        return TypeTree(roots=roots, nodes=self._nodes)

    def _add_type(self, name: str) -> None:
        graph = self._graph
        used = [self._edge_row(edge) for edge in graph.edges[name] if edge.observed.statuses]
        unused = self._unused_rows(name)
        if used and len(unused) > _FEW:
            unused = self._group(f"group:unused:{name}", "not used", unused)
        folded = len(graph.types) > _MANY_TYPES and not used and name != graph.root
        self._nodes[node_id(name)] = TypeNode(
            label=name, children=(*used, *unused), type=graph.types[name], edge=self._homes[name], folded=folded
        )

    def _edge_row(self, edge: Edge) -> str:
        """Return the id of an edge's row, and add that row unless the child opens there."""
        if self._homes.get(edge.child) is edge:
            return node_id(edge.child)
        key = _repeat_id(edge)
        definition = self._graph.types.get(edge.child)
        self._nodes[key] = TypeNode(label=edge.child, type=definition, edge=edge, repeat=self._repeat_kind(edge))
        return key

    def _repeat_kind(self, edge: Edge) -> Literal["cycle", "shared"] | None:
        if edge.child not in self._homes:
            return None
        above: Edge | None = edge
        while above is not None:
            if above.parent == edge.child:
                return "cycle"
            above = self._homes[above.parent]
        return "shared"

    def _unused_rows(self, name: str) -> list[str]:
        unused = [edge for edge in self._graph.edges[name] if not edge.observed.statuses]
        new = [edge for edge in unused if self._homes.get(edge.child, edge) is edge]
        repeats = len(unused) - len(new)
        if not self._tangled or repeats <= _FEW:
            return [self._edge_row(edge) for edge in unused]
        key = f"more:{name}"
        self._nodes[key] = TypeNode(label=f"and {repeats} that open elsewhere")
        return [*(self._edge_row(edge) for edge in new), key]

    def _adopt_tops(self) -> list[str]:
        """Put the user's parentless types under the main conversation if they are few. Return the tops that remain."""
        written = [name for name in self._tops if self._graph.types[name].path or name == MAIN]
        if self._graph.root != MAIN or len(written) > _FEW:
            return self._tops
        root = self._nodes[node_id(MAIN)]
        self._nodes[node_id(MAIN)] = replace(root, children=(*root.children, *map(node_id, written)))
        return [name for name in self._tops if name not in written]

    def _scope_groups(self, tops: list[str]) -> list[str]:
        graph = self._graph
        in_use = any(edge.observed.agents for edge in graph.edges[graph.root])
        groups = []
        for scope in ("managed", "project", "user", "plugin", "session", "built-in"):
            members = [node_id(name) for name in tops if graph.types[name].scope == scope]
            label = "not on disk" if scope == "session" else scope
            groups += self._group(f"group:{scope}", label, members, folded=in_use or scope in ("session", "built-in"))
        return groups

    def _unloaded_groups(self) -> list[str]:
        catalog = self._graph.catalog
        shadowed = {
            f"shadowed:{loser.path or loser.name}": TypeNode(label=loser.name, type=loser, shadowed=True)
            for loser in catalog.shadowed
        }
        skipped = {
            f"skipped:{file.path}": TypeNode(label=PurePath(file.path).name, skipped=file)
            for file in (*catalog.settings.unreadable, *catalog.skipped)
        }
        groups = self._group("group:shadowed", "shadowed", shadowed)
        groups += self._group("group:skipped", "not loaded", skipped)
        self._nodes |= shadowed | skipped
        return groups

    def _group(self, key: str, label: str, members: Iterable[str], folded: bool = True) -> list[str]:
        """Add a group, and return the rows to show for it: none if it is empty."""
        self._nodes[key] = TypeNode(label=label, children=tuple(members), folded=folded)
        return [key] if self._nodes[key].children else []


def _homes(graph: TypeGraph) -> tuple[dict[str, Edge | None], list[str]]:
    """Return the edge under which each type opens, and the types that open under none."""
    homes: dict[str, Edge | None] = {graph.root: None}

    def spread(start: Iterable[str], observed_only: bool) -> None:
        queue = deque(start)
        while queue:
            for edge in graph.edges[queue.popleft()]:
                leads_on = edge.observed.statuses if observed_only else not edge.indirect
                if leads_on and edge.child in graph.types and edge.child not in homes:
                    homes[edge.child] = edge
                    queue.append(edge.child)

    spread([graph.root], observed_only=True)
    spread(list(homes), observed_only=False)
    wanted = {edge.child for edges in graph.edges.values() for edge in edges if edge.child != edge.parent}
    tops = []
    for name in sorted(graph.types, key=lambda name: (name in wanted, not graph.edges[name], name.lower())):
        if name not in homes and (name != MAIN or MAIN in graph.records):
            homes[name] = None
            tops.append(name)
            spread([name], observed_only=False)
    return homes, tops
