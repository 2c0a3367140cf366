"""Any tree, flattened to the rows that are on show."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from agenttop.model.record import Record

_MAX_GUIDE = 48  # Characters. A chain can be thousands deep.


class Row(Record, frozen=True, kw_only=True):
    id: str
    parent: str | None
    level: int
    guide: str
    foldable: bool
    folded: bool


def flatten(
    roots: Sequence[str], children: Callable[[str], Sequence[str]], is_folded: Callable[[str], bool] = lambda _: False
) -> list[Row]:
    rows: list[Row] = []
    # For each open row: the children still to come, the last of them, its id, and the start of their guides.
    stack: list[tuple[Iterator[str], str | None, str | None, str]] = [(iter(roots), None, None, "")]
    while stack:
        siblings, last, parent, above = stack[-1]
        level = len(stack) - 1
        branch, corner = (above + "├ ", above + "└ ") if level else ("", "")
        for key in siblings:
            its = children(key)
            folded = bool(its) and is_folded(key)
            guide = corner if key == last else branch
            rows.append(Row(id=key, parent=parent, level=level, guide=guide, foldable=bool(its), folded=folded))
            if its and not folded:
                below = above + ("  " if key == last else "│ ") if level else ""
                stack.append((iter(its), its[-1], key, below[-_MAX_GUIDE:]))
                break
        else:
            stack.pop()
    return rows


def guide_within(row: Row, width: int) -> str:
    """The row's branch lines, or if they are too long its level and the end of them."""
    if 2 * row.level <= min(width, _MAX_GUIDE):
        return row.guide
    start = f"{row.level}…"
    return start + row.guide[-max(2, min(width, _MAX_GUIDE) - len(start)) :]
