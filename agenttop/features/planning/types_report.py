"""This module prints the type graph as a tree or as Mermaid."""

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
    """Yield the table, its legend, and the files that are not in use. `short` shortens a path."""
    tree = type_tree(graph)
    roots = tree.roots
    nodes = tree.nodes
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
    for mark, (style, meaning) in MARKS.items():
        if mark in used:
            yield line((mark, style), (f" {meaning}", "muted"))
    if sessions:
        note = f"From {words.plural(sessions, 'session')}. ×n: spawns by that parent. Tokens and cost are medians."
        yield line((note, "muted"))
    yield from _unused_files(graph, short)


def _unused_files(graph: TypeGraph, short: Callable[[str], str]) -> Iterator[Text]:
    for loser in graph.catalog.shadowed:
        where = short(loser.path) if loser.path else f"built-in {loser.name}"
        winner = short(graph.types[loser.name].path or "")
        yield line(("shadowed ", "note"), where, (f": {winner} comes first", "muted"))
    for file in (*graph.catalog.settings.unreadable, *graph.catalog.skipped):
        style = "error" if file.meant_as_agent else "muted"
        yield line(("skipped  ", style), short(file.path), (f": {file.reason}", "muted"))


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
    edges = [edge for outgoing in graph.edges.values() for edge in outgoing]
    written = [name for name, definition in graph.types.items() if definition.path]
    names = dict.fromkeys([graph.root, *written, *(name for edge in edges for name in (edge.parent, edge.child))])
    ids = {name: f"t{number}" for number, name in enumerate(names)}
    lines = ["flowchart TD"]
    lines += [f'    {key}["{_box_label(graph, name)}"]' for name, key in ids.items()]
    lines += [f"    {ids[edge.parent]} {_arrow(edge)} {ids[edge.child]}" for edge in edges]
    children = {edge.child for edge in edges if edge.child != edge.parent}
    if graph.root == MAIN:
        lines += [f"    {ids[MAIN]} --> {ids[name]}" for name in written if name not in children]
    return "\n".join(lines)


def _box_label(graph: TypeGraph, name: str) -> str:
    texts = [name]
    definition = graph.types.get(name)
    if definition is None:
        texts.append("no such type")
    else:
        texts.append(definition.model or "")
        if definition.can_spawn and definition.declared is None and name != MAIN:
            texts.append("may spawn any type")
    return "<br>".join(_escaped(text) for text in texts if text)


def _arrow(edge: Edge) -> str:
    spawns = edge.observed.agents
    notes = {"denied": edge.denied_by, "off list": edge.off_list, f"×{spawns}": spawns}
    label = ", ".join(note for note, applies in notes.items() if applies)
    if edge.dangling or edge.denied_by:
        arrow = "--x"
    elif edge.declared:
        arrow = "-->"
    else:
        arrow = "-.->"
    return f'{arrow}|"{label}"|' if label else arrow


def _escaped(text: str) -> str:
    return re.sub(r"[^\w .-]", lambda match: f"#{ord(match[0])};", one_line(text))
