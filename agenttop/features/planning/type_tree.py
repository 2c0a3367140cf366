"""The type graph laid out as a tree: each type opens once, and the ones in use come first."""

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
_MANY_EDGES = 2000  # Beyond these, a long run of repeats is one row.


class TypeNode(Record, frozen=True, kw_only=True):
    label: str
    children: tuple[str, ...] = ()
    type: AgentType | None = None  # None for a group, a skipped file and a dangling name.
    edge: Edge | None = None
    repeat: Literal["cycle", "shared"] | None = None
    shadowed: bool = False
    skipped: Skipped | None = None
    folded: bool = False  # To begin with.


class TypeTree(Record, frozen=True):
    roots: tuple[str, ...]
    nodes: Mapping[str, TypeNode]


def node_id(type_name: str) -> str:
    """The row at which a type opens."""
    return f"type:{type_name}"


_layouts: LastResult[TypeTree] = LastResult()


def type_tree(graph: TypeGraph) -> TypeTree:
    """The layout changes only when a new edge is taken. Between those times, only the counts do."""
    shape = graph.design, graph.root, MAIN in graph.records, [(edge.parent, edge.child) for edge in graph.observed]
    layout = _layouts.get(shape, lambda: _layout(graph))
    nodes = dict(layout.nodes)
    for edge in graph.observed:
        key = _repeat_id(edge) if _repeat_id(edge) in nodes else node_id(edge.child)
        nodes[key] = replace(nodes[key], edge=edge)
    return TypeTree(roots=layout.roots, nodes=nodes)


def _repeat_id(edge: Edge) -> str:
    return f"edge:{edge.parent}>{edge.child}"


def _layout(graph: TypeGraph) -> TypeTree:
    homes, tops = _homes(graph)
    nodes: dict[str, TypeNode] = {}
    in_use = any(edge.observed.agents for edge in graph.edges[graph.root])
    crowded = len(graph.types) > 3 * _FEW
    tangled = sum(map(len, graph.edges.values())) > _MANY_EDGES

    def group(key: str, label: str, members: Iterable[str], folded: bool) -> list[str]:
        nodes[key] = TypeNode(label=label, children=tuple(members), folded=folded)
        return [key] if nodes[key].children else []

    def row_of(edge: Edge) -> str:
        if homes.get(edge.child) is edge:
            return node_id(edge.child)
        key = _repeat_id(edge)
        above: Edge | None = edge
        while above is not None and above.parent != edge.child:
            above = homes[above.parent]
        repeat: Literal["cycle", "shared"] = "cycle" if above else "shared"
        nodes[key] = TypeNode(
            label=edge.child,
            children=(),
            type=graph.types.get(edge.child),
            edge=edge,
            repeat=repeat if edge.child in homes else None,
        )
        return key

    def idle_rows(name: str) -> list[str]:
        idle = [edge for edge in graph.edges[name] if not edge.observed.statuses]
        new = [edge for edge in idle if homes.get(edge.child, edge) is edge]
        if not tangled or (repeats := len(idle) - len(new)) <= _FEW:
            return list(map(row_of, idle))
        nodes[f"more:{name}"] = TypeNode(label=f"and {repeats} that open elsewhere")
        return [*map(row_of, new), f"more:{name}"]

    for name, home in homes.items():
        used = [row_of(edge) for edge in graph.edges[name] if edge.observed.statuses]
        unused = idle_rows(name)
        if used and len(unused) > _FEW:
            unused = group(f"group:unused:{name}", "not used", unused, True)
        folded = crowded and not used and name != graph.root
        nodes[node_id(name)] = TypeNode(
            label=name, children=(*used, *unused), type=graph.types[name], edge=home, folded=folded
        )

    roots = [node_id(graph.root)]
    written = [name for name in tops if graph.types[name].path or name == MAIN]
    if graph.root == MAIN and len(written) <= _FEW:
        root = nodes[roots[0]]
        nodes[roots[0]] = replace(root, children=(*root.children, *map(node_id, written)))
        tops = [name for name in tops if name not in written]
    for scope in ("managed", "project", "user", "plugin", "session", "built-in"):
        members = (node_id(name) for name in tops if graph.types[name].scope == scope)
        label = "not on disk" if scope == "session" else scope
        roots += group(f"group:{scope}", label, members, in_use or scope in ("session", "built-in"))
    shadowed = {
        f"shadowed:{each.path or each.name}": TypeNode(label=each.name, type=each, shadowed=True)
        for each in graph.catalog.shadowed
    }
    skipped = {
        f"skipped:{each.path}": TypeNode(label=PurePath(each.path).name, skipped=each)
        for each in (*graph.catalog.settings.unreadable, *graph.catalog.skipped)
    }
    roots += group("group:shadowed", "shadowed", shadowed, True) + group("group:skipped", "not loaded", skipped, True)
    return TypeTree(roots=tuple(roots), nodes=nodes | shadowed | skipped)


def _homes(graph: TypeGraph) -> tuple[dict[str, Edge | None], list[str]]:
    """The edge under which each type opens, and the types that open under none."""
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
