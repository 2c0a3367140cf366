"""The board, printed."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import tzinfo

from agenttop.features.board.rows import board_heads, board_row, layout_for
from agenttop.features.board.totals import totals_line, window_line
from agenttop.model.board import Board
from agenttop.text.lines import fit, line, spread
from agenttop.text.styled import Text


def board_report(board: Board, now: float, zone: tzinfo | None, width: int) -> Iterator[Text]:
    layout = layout_for(board.rows, board.windows, width, with_project=True, with_id=True)
    yield totals_line(board.rows, False, width)
    yield from (window_line(window, now, zone, width) for window in board.windows)
    heads = line("  ", fit(line(("project", "muted")), layout.project), (" title", "muted"))
    yield spread(heads, board_heads(layout), width)
    yield from (board_row(row, layout, now) for row in board.rows)
