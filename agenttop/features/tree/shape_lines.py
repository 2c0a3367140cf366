"""This module puts a subtree's shape, and whether its nesting paid, into words."""

from __future__ import annotations

from agenttop.model.shape import SubtreeShape
from agenttop.text import words
from agenttop.text.lines import joined
from agenttop.text.styled import Text


def shape_fields(shape: SubtreeShape, nesting: Text) -> dict[str, Text]:
    """Return two lines, by their labels."""
    return {"nesting": nesting, "shape": _outline(shape)}


def _outline(shape: SubtreeShape) -> Text:
    parts = [f"{words.plural(shape.depth, 'level')} below it"]
    if shape.width > 1:
        parts.append(f"at most {shape.width} agents at once")
    else:
        parts.append("one agent at a time")
    if shape.length > 1:
        parts.append(f"a queue of {shape.length} siblings")
    return joined(parts)
