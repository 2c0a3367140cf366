"""Prints the board, for when there is no terminal to show it in."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import tzinfo

from agenttop.features.board.rows import board_heads, board_row, layout_for
from agenttop.features.board.totals import totals_line, window_line
from agenttop.model.board import Board
from agenttop.text.lines import fit, line, spread
from agenttop.text.styled import Text


def board_report(board: Board, now: float, zone: tzinfo | None, width: int) -> Iterator[Text]:
    """Yield the totals, the subscription's limits, the headings and a line for each session."""
    layout = layout_for(board.rows, board.windows, width, with_project=True, with_id=True)
    yield totals_line(board.rows, is_partial=False, width=width, deleted=board.deleted)
    for window in board.windows:
        yield window_line(window, now, zone, width)
    project_head = fit(line(("project", "muted")), layout.project)
    yield spread(line("  ", project_head, (" title", "muted")), board_heads(layout), width)
    for row in board.rows:
        yield board_row(row, layout, now)
