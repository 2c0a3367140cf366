"""A row of the type graph."""

from __future__ import annotations

from agenttop.features.planning.type_graph import TypeGraph
from agenttop.features.planning.type_tree import TypeNode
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
    edge, definition = node.edge, None if node.shadowed else node.type
    applies = {
        "*": definition and definition.can_spawn and definition.declared is None and not node.repeat,
        "+": edge and not edge.declared and not edge.off_list and edge.parent != "main",
        "!": edge and edge.off_list,
        "∅": edge and edge.dangling,
        "⊘": definition and graph.catalog.settings.denier(definition.name),
        "↻": node.repeat == "cycle",
        "↑": node.repeat == "shared",
    }
    return [] if node.label == "main" else [mark for mark in MARKS if applies[mark]]


def type_marks(node: TypeNode, graph: TypeGraph) -> Text:
    return joined(((mark, MARKS[mark][0]) for mark in marks_of(node, graph)), "")


def instances(node: TypeNode, graph: TypeGraph) -> Tally:
    """Under a parent, those that this parent spawned."""
    if node.edge:
        return node.edge.observed
    record = graph.records.get(node.label) if node.type and not node.shadowed else None
    return record.tally if record else Tally()


def type_name(node: TypeNode, graph: TypeGraph) -> Text:
    if node.type is None and node.children:
        return line((f"{node.label} ({len(node.children)})", "muted"))
    return line((node.label, "" if instances(node, graph).agents else "muted"))
