"""These are the parts of a row of the type graph, on the screen and in print."""

from __future__ import annotations

from agenttop.features.planning.type_graph import Edge, TypeGraph
from agenttop.features.planning.type_tree import TypeNode
from agenttop.model.agent import MAIN
from agenttop.model.tally import Tally
from agenttop.text.lines import joined, line
from agenttop.text.styled import Text

# Each mark with its style and meaning.
MARKS = {
    "*": ("muted", "may spawn any type"),
    "+": ("note", "spawned, though not declared"),
    "!": ("warning", "spawned, though its parent's Agent(...) names others"),
    "∅": ("error", "no such type"),
    "⊘": ("refused", "denied by settings"),
    "↻": ("warning", "cycle: opened above"),
    "↑": ("muted", "shared: opened elsewhere"),
}


def marks_of(node: TypeNode, graph: TypeGraph) -> list[str]:
    """Return the marks that apply to a row, in the order of MARKS."""
    if node.label == MAIN:
        return []
    marks = set()
    if node.type and not node.shadowed:
        if node.type.can_spawn and node.type.declared is None and not node.repeat:
            marks.add("*")
        if graph.catalog.settings.denying_file(node.type.name):
            marks.add("⊘")
    if node.edge:
        marks |= _edge_marks(node.edge)
    if node.repeat == "cycle":
        marks.add("↻")
    elif node.repeat == "shared":
        marks.add("↑")
    return [mark for mark in MARKS if mark in marks]


def _edge_marks(edge: Edge) -> set[str]:
    marks = set()
    if edge.off_list:
        marks.add("!")
    elif not edge.declared and edge.parent != MAIN:
        marks.add("+")
    if edge.dangling:
        marks.add("∅")
    return marks


def type_marks(node: TypeNode, graph: TypeGraph) -> Text:
    return joined(((mark, MARKS[mark][0]) for mark in marks_of(node, graph)), "")


def instances(node: TypeNode, graph: TypeGraph) -> Tally:
    """Count a row's agents. Under a parent, only those that this parent spawned count."""
    if node.edge:
        return node.edge.observed
    record = graph.records.get(node.label) if node.type and not node.shadowed else None
    return record.tally if record else Tally()


def type_name(node: TypeNode, graph: TypeGraph) -> Text:
    if node.type is None and node.children:
        return line((f"{node.label} ({len(node.children)})", "muted"))
    return line((node.label, "" if instances(node, graph).agents else "muted"))
