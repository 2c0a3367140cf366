"""This module puts a subtree's shape and worth into words."""

from __future__ import annotations

from agenttop.model.shape import SubtreeShape
from agenttop.text import words
from agenttop.text.lines import joined, line
from agenttop.text.styled import Text


def shape_fields(shape: SubtreeShape) -> dict[str, Text]:
    """Return three lines, by their labels."""
    return {"shape": _outline(shape), "worth": _worth(shape), "prompts": _prompt_sizes(shape)}


def _outline(shape: SubtreeShape) -> Text:
    parts = [f"{words.plural(shape.depth, 'level')} below it"]
    if shape.width > 1:
        parts.append(f"at most {shape.width} agents at once")
    else:
        parts.append("one agent at a time")
    if shape.length > 1:
        parts.append(f"a queue of {shape.length} siblings")
    return joined(parts)


def _worth(shape: SubtreeShape) -> Text:
    taken_in = words.count(shape.taken_in)
    if shape.spend.lower_bound and not shape.spend.requests:
        taken_in = f"≥{taken_in}"
    tokens = f"{taken_in} tokens taken in below, ~{words.count(shape.handed_back)} handed back"
    return line(f"{tokens}, for ", (words.cost(shape.spend), "strong"))


def _prompt_sizes(shape: SubtreeShape) -> Text:
    sizes = ["?" if size is None else f"~{words.count(size)}" for size in shape.prompts]
    return line(joined(sizes, " → "), (" tokens, level by level (~ estimated)", "muted"))
