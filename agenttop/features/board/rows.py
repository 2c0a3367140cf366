"""Draws a session as one row of the board, with as many columns as the width allows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from agenttop.features.board.table import AGENTS, ID, column_cells, column_heads, short_id
from agenttop.model.board import LimitWindow, SessionSummary, State
from agenttop.model.record import Record
from agenttop.text import words
from agenttop.text.lines import Column, Part, fit, line, spread
from agenttop.text.styled import Text, cell_len


class _StateLook(NamedTuple):
    """How a state is drawn."""

    glyph: str
    style: str


_LOOKS: dict[State, _StateLook] = {
    "asking": _StateLook("?", "asking"),
    "paused": _StateLook("‖", "paused"),
    "working": _StateLook("●", "running"),
    "recent": _StateLook("●", "muted"),
    "idle": _StateLook("○", "idle"),
    "failed": _StateLook("✗", "failed"),
    "lost": _StateLook("†", "lost"),
    "ended": _StateLook("·", "muted"),
    "quiet": _StateLook("·", "muted"),
}

TIME = Column("time", 4)
COST = Column("cost ", 7)
RATE = Column("$/min ", 6)
PANE = Column("tmux", 4)

# These widths are in cells. "Words" are the title and what the session does.
_LEAST_WORDS_WIDTH = 30  # Columns go before the words get less than this.
_ROOMY_WORDS_WIDTH = 70  # Unless it is asked for, the id comes only when the words have this much.
_LEAST_ACTIVITY_WIDTH = 14  # With less, only the state is named.
_LEAST_PROJECT_WIDTH = 7
_MOST_PROJECT_WIDTH = 20
_SHARE_WIDTH = 4
_GLYPH_AND_GAPS_WIDTH = 5
_GAP_WIDTH = 2

_LEAST_RATE = 0.001  # This is the smallest rate that can be written, in dollars a minute.


class BoardColumns(Record, frozen=True, kw_only=True):
    """The layout that all the rows of a board share."""

    width: int
    project: int  # This is the width of the project's name, or 0 to leave it out.
    columns: tuple[Column, ...]
    shares: tuple[Column, ...]  # There is one for each window, whether it is shown or not.


def layout_for(
    rows: Sequence[SessionSummary],
    windows: Sequence[LimitWindow],
    width: int,
    with_project: bool,
    with_id: bool = False,
) -> BoardColumns:
    """Choose the columns that fit in this width."""
    project = _project_width(rows, width) if with_project else 0
    shares = tuple(Column(f"~{window.name}", _SHARE_WIDTH) for window in windows)
    chosen = [TIME, COST]
    room = width - _GLYPH_AND_GAPS_WIDTH - project - TIME.width - COST.width
    for column in _optional_columns(rows, shares):
        words_width = _ROOMY_WORDS_WIDTH if column is ID and not with_id else _LEAST_WORDS_WIDTH
        room_with_column = room - column.width - 1
        if room_with_column >= words_width:
            room = room_with_column
            chosen.append(column)
    left_to_right = (TIME, AGENTS, COST, RATE, *shares, PANE, ID)
    chosen.sort(key=left_to_right.index)
    return BoardColumns(width=width, project=project, columns=tuple(chosen), shares=shares)


def _project_width(rows: Sequence[SessionSummary], width: int) -> int:
    longest = max(map(cell_len, {row.project for row in rows}), default=0)
    if not longest:
        return 0
    wanted = min(longest, _MOST_PROJECT_WIDTH, width // 9)
    return max(wanted, _LEAST_PROJECT_WIDTH)


def _optional_columns(rows: Sequence[SessionSummary], shares: Sequence[Column]) -> list[Column]:
    """Return them with the most useful first. The columns of live sessions are there only while one is live."""
    live = [row for row in rows if row.live]
    columns = [AGENTS, *shares[:1], RATE, PANE, *shares[1:], ID]
    if not live:
        columns.remove(AGENTS)
        columns.remove(RATE)
    if not any(row.pane for row in live):
        columns.remove(PANE)
    return columns


def board_heads(layout: BoardColumns) -> Text:
    return column_heads(layout.columns)


def board_row(row: SessionSummary, layout: BoardColumns, now: float) -> Text:
    start = line(state_glyph(row), " ")
    if layout.project:
        start = line(start, fit(line((row.project, "accent")), layout.project), " ")
    title = _title(row)
    marks = _trouble_marks(row)
    cells = column_cells(layout.columns, _figures(row, layout, now))

    # The activity gets what the title leaves, or half of the room if that is more.
    room = layout.width - start.cell_len - cells.cell_len - marks.cell_len - _GAP_WIDTH
    activity_room = max(room - title.cell_len, room // 2)
    activity = what_it_does(row, briefly=activity_room < _LEAST_ACTIVITY_WIDTH)
    activity = cut_to(activity, max(activity_room, len(row.state)))
    title = cut_to(title, room - activity.cell_len)
    return spread(line(start, title, marks), line(activity, cells), layout.width)


def cut_to(text: Text, width: int) -> Text:
    """Shorten the text if it is wider than this, and never pad it."""
    return fit(text, min(text.cell_len, width))


def state_glyph(row: SessionSummary) -> Text:
    look = _LOOKS[row.state]
    return line((look.glyph, look.style))


def what_it_does(row: SessionSummary, briefly: bool = False) -> Text:
    """Return the session's current call or its trouble, or only its state."""
    style = "muted" if row.state == "working" else _LOOKS[row.state].style
    if briefly or not row.doing:
        return line((row.state, style))
    if row.state == "working":
        return line((row.doing, style))
    label = "asks" if row.state == "asking" else row.state
    return line((f"{label}: {row.doing}", style))


def age_of(row: SessionSummary, now: float) -> str:
    """Return for how long the session has been in its state."""
    return words.age(now - row.since) if row.since else ""


def share_of(share: float) -> str:
    if not share:
        return ""
    return words.percent(share)


def _title(row: SessionSummary) -> Text:
    title = (row.title, "" if row.live else "muted")
    if row.branch_of:
        return line(("branch: ", "note"), title)
    return line(title)


def _trouble_marks(row: SessionSummary) -> Text:
    marks: list[Part] = []
    if row.went_wrong:
        marks.append((f" ✗{row.went_wrong}", "failed"))
    if row.warnings:
        marks.append((f" △{len(row.warnings)}", "warning"))
    return line(*marks)


def _figures(row: SessionSummary, layout: BoardColumns, now: float) -> dict[Column, Part]:
    figures: dict[Column, Part] = {
        TIME: (age_of(row, now), _age_style(row)),
        COST: words.lined_up(row.spend),
        PANE: (row.pane, "muted"),
        ID: (short_id(row.id), "muted"),
    }
    if row.running:
        figures[AGENTS] = (f"●{row.running}", "running")
    if row.rate >= _LEAST_RATE / 2:
        figures[RATE] = words.on_the_point(words.dollars(max(row.rate, _LEAST_RATE)))
    for column, share in zip(layout.shares, row.shares, strict=False):
        figures[column] = share_of(share)
    return figures


def _age_style(row: SessionSummary) -> str:
    if row.state == "asking":
        return "asking"
    return "" if row.live else "muted"
