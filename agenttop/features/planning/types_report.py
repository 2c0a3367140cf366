"""The type graph, printed as a tree or as Mermaid."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from agenttop.features.planning.type_graph import Edge, TrackRecord, TypeGraph
from agenttop.features.planning.type_rows import MARKS, marks_of, type_marks, type_name
from agenttop.features.planning.type_tree import TypeNode, type_tree
from agenttop.model.agent import MAIN
from agenttop.text import words
from agenttop.text.lines import Part, joined, line, table
from agenttop.text.outline import flatten, guide_within
from agenttop.text.safe import one_line
from agenttop.text.styled import Text


def types_report(graph: TypeGraph, sessions: int, short: Callable[[str], str], width: int) -> Iterator[Text]:
    tree = type_tree(graph)
    roots, nodes = tree.roots, tree.nodes
    lists = ("group:shadowed", "group:skipped")
    rows = flatten([root for root in roots if root not in lists], lambda key: nodes[key].children)
    cells = [
        [line((guide_within(row, 24), "faint"), _name(nodes[row.id], graph)), *_cells(nodes[row.id], graph)]
        for row in rows
    ]
    titles = ["type", "scope", "model", "ran as", "runs", "failed", "tokens", "cost"]
    shown = len(titles) if sessions else 3
    yield from table(titles[:shown], [row[:shown] for row in cells], width, left=[n for n in (1, 2, 3, 0) if n < shown])
    yield line()
    used = {mark for row in rows for mark in marks_of(nodes[row.id], graph)}
    yield from (
        line((mark, style), (f" {meaning}", "muted")) for mark, (style, meaning) in MARKS.items() if mark in used
    )
    if sessions:
        yield line(
            (
                f"From {words.plural(sessions, 'session')}. ×n: spawns by that parent. Tokens and cost are medians.",
                "muted",
            )
        )
    for each in graph.catalog.shadowed:
        where = short(each.path) if each.path else f"built-in {each.name}"
        yield line(("shadowed ", "note"), where, (f": {short(graph.types[each.name].path or '')} comes first", "muted"))
    for file in (*graph.catalog.settings.unreadable, *graph.catalog.skipped):
        yield line(
            ("skipped  ", "error" if file.meant_as_agent else "muted"), short(file.path), (f": {file.reason}", "muted")
        )


def _name(node: TypeNode, graph: TypeGraph) -> Text:
    spawns = node.edge.observed.agents if node.edge else 0
    name = node.label if node.type else type_name(node, graph)
    return joined([name, type_marks(node, graph), (f"×{spawns}", "muted") if spawns else None], " ")


def _cells(node: TypeNode, graph: TypeGraph) -> list[Part]:
    if node.type is None or node.repeat:
        return [None] * 7
    record = graph.records.get(node.label, TrackRecord())
    return [
        (node.type.scope, "muted"),
        words.model(node.type.model or ""),
        ", ".join(map(words.model, record.models)),
        str(record.runs or ""),
        (str(record.failures or ""), "failed"),
        words.count(record.median_tokens) if record.median_tokens else None,
        words.on_the_point(words.dollars(record.median_cost)) if record.median_cost else None,
    ]


def mermaid(graph: TypeGraph) -> str:
    """Solid edges are declared, dotted ones only observed, and crossed ones cannot be taken."""
    edges = [edge for its in graph.edges.values() for edge in its]
    written = [name for name, each in graph.types.items() if each.path]
    names = dict.fromkeys([graph.root, *written, *(name for edge in edges for name in (edge.parent, edge.child))])
    ids = {name: f"t{number}" for number, name in enumerate(names)}
    lines = ["flowchart TD"]
    for name, key in ids.items():
        found = graph.types.get(name)
        is_open = found and found.can_spawn and found.declared is None and name != MAIN
        notes = [found.model, "may spawn any type" if is_open else None] if found else ["no such type"]
        lines.append(f'    {key}["{"<br>".join(_escaped(text) for text in (name, *notes) if text)}"]')
    lines += [f"    {ids[edge.parent]} {_arrow(edge)} {ids[edge.child]}" for edge in edges]
    children = {edge.child for edge in edges if edge.child != edge.parent}
    if graph.root == MAIN:
        lines += [f"    {ids[MAIN]} --> {ids[name]}" for name in written if name not in children]
    return "\n".join(lines)


def _arrow(edge: Edge) -> str:
    spawns = edge.observed.agents
    notes = {"denied": edge.denied_by, "off list": edge.off_list, f"×{spawns}": spawns}
    label = ", ".join(note for note, applies in notes.items() if applies)
    arrow = "--x" if edge.dangling or edge.denied_by else "-->" if edge.declared else "-.->"
    return f'{arrow}|"{label}"|' if label else arrow


def _escaped(text: str) -> str:
    return re.sub(r"[^\w .-]", lambda match: f"#{ord(match[0])};", one_line(text))
