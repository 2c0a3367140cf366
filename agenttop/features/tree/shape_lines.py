"""A subtree's shape and worth, in words."""

from __future__ import annotations

from agenttop.model.shape import SubtreeShape
from agenttop.text import words
from agenttop.text.lines import joined, line
from agenttop.text.styled import Text


def shape_fields(shape: SubtreeShape) -> dict[str, Text]:
    at_least = "≥" * (shape.spend.lower_bound and not shape.spend.requests)
    worth = (
        f"{at_least}{words.count(shape.taken_in)} tokens taken in below, ~{words.count(shape.handed_back)} handed back"
    )
    sizes = joined(("?" if size is None else f"~{words.count(size)}" for size in shape.prompts), " → ")
    return {
        "shape": joined(
            [
                f"{words.plural(shape.depth, 'level')} below it",
                f"at most {shape.width} agents at once" if shape.width > 1 else "one agent at a time",
                f"a queue of {shape.length} siblings" if shape.length > 1 else None,
            ]
        ),
        "worth": line(f"{worth}, for ", (words.cost(shape.spend), "strong")),
        "prompts": line(sizes, (" tokens, level by level (~ estimated)", "muted")),
    }
