"""A session as one row of a list."""

from __future__ import annotations

from agenttop.model.session import Session
from agenttop.text import words
from agenttop.text.lines import Column, Part, line, spread
from agenttop.text.styled import Text
from agenttop.text.summary import liveness_label

_COLUMNS = (
    Column("state", 8, left=True),
    Column("age", 4),
    Column("agents", 6),
    Column("wrong", 5),
    Column("depth", 5),
    Column("cost ", 8),
)
_WIDTH_FOR_DEPTH = 64


def _right(parts: list[Part], width: int) -> Text:
    cells = zip(_COLUMNS, parts, strict=True)
    return line(*(column.cell(part) for column, part in cells if column.title != "depth" or width >= _WIDTH_FOR_DEPTH))


def session_heads(width: int) -> Text:
    return _right([(column.title, "muted") for column in _COLUMNS], width)


def session_row(row: Session, width: int, now: float, with_project: bool) -> Text:
    start = line(
        (f"{row.id[:8]} ", "muted"),
        (f"{words.folder_name(row.cwd)} ", "accent") if with_project and row.cwd else None,
    )
    age = (words.age(now - row.last_at) if row.last_at else "", "muted")
    wrong = (f"✗ {row.went_wrong}", "failed") if row.went_wrong else None
    figures: list[Part] = [
        liveness_label(row),
        age,
        str(row.spawned),
        wrong,
        str(row.deepest),
        words.lined_up(row.main.subtree),
    ]
    branch = (f"branch of {row.inheritance.origin[:8]} ", "note") if row.inheritance else None
    return spread(line(start, branch, (row.title, "" if row.title_ref else "muted")), _right(figures, width), width)
