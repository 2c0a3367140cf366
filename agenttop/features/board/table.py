"""What the two tables of sessions share: the board's (`rows`) and that of `agenttop sessions` (`session_rows`)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from agenttop.text.lines import Column, Part, line
from agenttop.text.styled import Text

ID = Column("id", 8, left=True)
AGENTS = Column("agents", 6)


def short_id(session_id: str) -> str:
    return session_id[: ID.width]


def column_heads(columns: Iterable[Column]) -> Text:
    return line(*(column.cell((column.title, "muted")) for column in columns))


def column_cells(columns: Iterable[Column], figures: Mapping[Column, Part]) -> Text:
    """Return a row's cells under these columns. A column that has no figure is left blank."""
    return line(*(column.cell(figures.get(column)) for column in columns))
