"""A session as one row of a list."""

from __future__ import annotations

from rich.text import Text

from agenttop.model.agent import WENT_WRONG
from agenttop.model.summary import Listed
from agenttop.text import words
from agenttop.text.lines import Column, Part, joined, line, spread
from agenttop.text.summary import liveness_label

_COLUMNS = (Column("state", 8, left=True), Column("age", 4), Column("agents", 6), Column("depth", 5), Column("cost", 7))
_WIDTH_FOR_ID = 100
_WIDTH_FOR_DEPTH = 64
_RECENT_SECONDS = 86_400


def _right(parts: list[Part], width: int) -> Text:
    cells = zip(_COLUMNS, parts, strict=True)
    return line(*(column.cell(part) for column, part in cells if column.title != "depth" or width >= _WIDTH_FOR_DEPTH))


def session_heads(width: int) -> Text:
    return _right([(column.title, "muted") for column in _COLUMNS], width)


def session_row(row: Listed, width: int, now: float, with_project: bool, with_id: bool = False) -> Text:
    summary = row.summary
    start = line(
        (f"{row.id[:8]} ", "muted") if with_id or width >= _WIDTH_FOR_ID else None,
        (f"{words.folder_name(row.cwd)} ", "accent") if with_project and row.cwd else None,
    )
    age = (words.age(now - row.last_at) if row.last_at else "", "muted")
    if summary is None:
        return spread(line(start, (row.id, "muted")), _right([("…", "muted"), age, None, None, None], width), width)
    wrong = _went_wrong(row)
    agents = joined([(f"✗{wrong}", "failed") if wrong else None, str(len(summary.runs) - 1)], " ")
    figures: list[Part] = [liveness_label(summary.liveness), age, agents, str(summary.depth), words.cost(summary.spend)]
    branch = (f"branch of {summary.origin[:8]} ", "note") if summary.origin else None
    return spread(line(start, branch, (row.title, "" if summary.title else "muted")), _right(figures, width), width)


def need_for_attention(row: Listed, now: float) -> tuple[bool, bool, bool, float]:
    """Sorts first those that ask, then the live, then today's with something gone wrong, then the newest."""
    if row.summary is None:
        return True, True, True, -row.last_at
    liveness = row.summary.liveness
    troubled = bool(_went_wrong(row)) and now - row.last_at < _RECENT_SECONDS
    return not liveness.waiting_for, not liveness.live, not troubled, -row.last_at


def _went_wrong(row: Listed) -> int:
    return sum(run.status in WENT_WRONG for run in row.summary.runs if run.depth) if row.summary else 0
