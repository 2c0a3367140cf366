"""Any tree, flattened to the rows that are on show."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from agenttop.model.record import Record

_MAX_GUIDE = 48  # Characters. A chain can be thousands deep.


class OutlineRow(Record, frozen=True, kw_only=True):
    """One visible node of a tree."""

    id: str
    parent: str | None
    level: int
    guide: str  # The branch lines to its left.
    foldable: bool
    folded: bool


class _OpenRow(Record, frozen=True):
    """An unfolded row whose children are being listed."""

    id: str | None  # None stands for the parent of the roots.
    remaining_children: Iterator[str]
    last_child: str | None
    guide_start: str  # What each child's guide starts with.


def flatten(
    roots: Sequence[str], children: Callable[[str], Sequence[str]], is_folded: Callable[[str], bool] = lambda _: False
) -> list[OutlineRow]:
    """Return the visible rows from top to bottom. It keeps its own stack, since a chain can be too deep to recurse."""
    rows: list[OutlineRow] = []
    stack = [_OpenRow(None, iter(roots), None, "")]
    while stack:
        parent = stack[-1]
        level = len(stack) - 1
        # The guides are made once for all siblings, of which there can be thousands. Roots have none.
        branch = parent.guide_start + "├ " if level else ""
        corner = parent.guide_start + "└ " if level else ""
        for key in parent.remaining_children:
            below = children(key)
            folded = bool(below) and is_folded(key)
            is_last = key == parent.last_child
            guide = corner if is_last else branch
            rows.append(
                OutlineRow(id=key, parent=parent.id, level=level, guide=guide, foldable=bool(below), folded=folded)
            )
            if below and not folded:
                guide_start = parent.guide_start
                if level:
                    guide_start += "  " if is_last else "│ "
                stack.append(_OpenRow(key, iter(below), below[-1], guide_start[-_MAX_GUIDE:]))
                break
        else:
            stack.pop()
    return rows


def guide_within(row: OutlineRow, width: int) -> str:
    """Return the row's branch lines or, if they are too long, its level and the end of them."""
    room = min(width, _MAX_GUIDE)
    if 2 * row.level <= room:
        return row.guide
    start = f"{row.level}…"
    end_length = max(2, room - len(start))
    return start + row.guide[-end_length:]
