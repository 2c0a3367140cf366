"""Any tree, flattened to the rows that are on show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

_MAX_GUIDE = 48  # Characters. A chain can be thousands deep.


class Row(NamedTuple):
    id: str
    parent: str | None
    level: int
    guide: str
    foldable: bool
    folded: bool


def flatten(
    roots: Sequence[str], children: Callable[[str], Sequence[str]], is_folded: Callable[[str], bool] = lambda _: False
) -> list[Row]:
    rows = []
    stack: list[tuple[str, str | None, int, str, str]] = [(root, None, 0, "", "") for root in reversed(roots)]
    while stack:
        key, parent, level, guide, below = stack.pop()
        its = children(key)
        folded = bool(its) and is_folded(key)
        rows.append(Row(key, parent, level, guide, bool(its), folded))
        if its and not folded:
            below = below[-_MAX_GUIDE:]
            stack.append((its[-1], key, level + 1, below + "└ ", below + "  "))
            branch, trunk = below + "├ ", below + "│ "
            stack += [(child, key, level + 1, branch, trunk) for child in its[-2::-1]]
    return rows


def guide_within(row: Row, width: int) -> str:
    """The row's branch lines, or if they are too long its level and the end of them."""
    if 2 * row.level <= min(width, _MAX_GUIDE):
        return row.guide
    start = f"{row.level}…"
    return start + row.guide[-max(2, min(width, _MAX_GUIDE) - len(start)) :]
