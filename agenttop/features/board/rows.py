"""A session as one row of the board, with as many columns as the width allows."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.model.board import LimitWindow, SessionSummary, State
from agenttop.model.record import Record
from agenttop.text import words
from agenttop.text.lines import Column, Part, fit, line, spread
from agenttop.text.styled import Text, cell_len

_LOOKS: dict[State, tuple[str, str]] = {
    "asking": ("?", "asking"),
    "working": ("●", "running"),
    "recent": ("●", "muted"),
    "idle": ("○", "idle"),
    "failed": ("✗", "failed"),
    "lost": ("†", "lost"),
    "ended": ("·", "muted"),
    "quiet": ("·", "muted"),
}

ID = Column("id", 8, left=True)
TIME = Column("time", 4)
AGENTS = Column("agents", 6)
COST = Column("cost ", 7)
RATE = Column("$/min ", 6)
PANE = Column("tmux", 4)

_LEAST_WORDS = 30  # For the title and what it does. Columns go before these get less.
_ROOMY_WORDS = 70
_LEAST_PROJECT, _MOST_PROJECT = 7, 20


class BoardColumns(Record, frozen=True, kw_only=True):
    width: int
    project: int  # Its width, or 0.
    columns: tuple[Column, ...]
    shares: tuple[Column, ...]  # One for each window, shown or not.


def layout_for(
    rows: Sequence[SessionSummary],
    windows: Sequence[LimitWindow],
    width: int,
    with_project: bool,
    with_id: bool = False,
) -> BoardColumns:
    """The columns of live sessions are there only while one is."""
    longest = max(map(cell_len, {row.project for row in rows}), default=0) if with_project else 0
    project = min(longest and max(longest, _LEAST_PROJECT), _MOST_PROJECT, max(_LEAST_PROJECT, width // 9))
    shares = tuple(Column(f"~{window.name}", 4) for window in windows)
    live = [row for row in rows if row.live]
    panes = [PANE] * any(row.pane for row in live)
    wanted = [*[AGENTS] * bool(live), *shares[:1], *[RATE] * bool(live), *panes, *shares[1:], ID]
    chosen, room = [TIME, COST], width - 3 - project - TIME.width - COST.width - 2
    for column in wanted:
        if room - column.width - 1 >= (_ROOMY_WORDS if column is ID and not with_id else _LEAST_WORDS):
            room -= column.width + 1
            chosen.append(column)
    order = (TIME, AGENTS, COST, RATE, *shares, PANE, ID)
    return BoardColumns(width=width, project=project, columns=tuple(sorted(chosen, key=order.index)), shares=shares)


def board_heads(layout: BoardColumns) -> Text:
    return line(*(column.cell((column.title, "muted")) for column in layout.columns))


def state_glyph(row: SessionSummary) -> Text:
    return line(_LOOKS[row.state])


def what_it_does(row: SessionSummary, briefly: bool = False) -> Text:
    style = _LOOKS[row.state][1] if row.state != "working" else "muted"
    if briefly or not row.doing:
        return line((row.state, style))
    lead = {"asking": "asks: ", "working": ""}.get(row.state, f"{row.state}: ")
    return line((lead + row.doing, style))


def age_of(row: SessionSummary, now: float) -> str:
    return words.age(now - row.since) if row.since else ""


def board_row(row: SessionSummary, layout: BoardColumns, now: float) -> Text:
    project = (fit(line((row.project, "accent")), layout.project), " ") if layout.project else ()
    start = line(state_glyph(row), " ", *project)
    right = line(*(column.cell(_figure(row, column, layout, now)) for column in layout.columns))
    title = line(("branch: ", "note") if row.branch_of else None, (row.title, "" if row.live else "muted"))
    marks = line(
        (f" ✗{row.went_wrong}", "failed") if row.went_wrong else None,
        (f" △{len(row.warnings)}", "warning") if row.warnings else None,
    )
    room = layout.width - start.cell_len - right.cell_len - marks.cell_len - 2
    allowed = max(room - title.cell_len, room // 2)
    what = what_it_does(row, briefly=allowed < 14)
    what = fit(what, min(what.cell_len, max(allowed, len(row.state))))
    title = fit(title, min(title.cell_len, room - what.cell_len))
    return spread(line(start, title, marks), line(what, right), layout.width)


def _figure(row: SessionSummary, column: Column, layout: BoardColumns, now: float) -> Part:
    if column is TIME:
        return age_of(row, now), "asking" if row.state == "asking" else "" if row.live else "muted"
    if column is COST:
        return words.lined_up(row.spend)
    if column is AGENTS:
        return (f"●{row.running}", "running") if row.running else None
    if column is RATE:
        return words.on_the_point(words.dollars(max(row.rate, 0.001))) if row.rate >= 0.0005 else None
    if column is PANE or column is ID:
        return row.pane if column is PANE else row.id[:8], "muted"
    return share_of(row.shares[layout.shares.index(column)])


def share_of(share: float) -> str:
    return "" if not share else "<1%" if share < 0.005 else words.percent(share)
