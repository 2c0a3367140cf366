"""The lines above and below the board's rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import tzinfo
from pathlib import PurePath

from textual.strip import Strip

from agenttop.features.board.rows import age_of
from agenttop.features.board.totals import detail_lines, totals_line, window_line
from agenttop.model.board import Board, LimitWindow, SessionSummary
from agenttop.text import words
from agenttop.text.lines import fit, line
from agenttop.text.styled import Text
from agenttop.widgets.paint import Painter


class _Lines(Painter):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._draw: Callable[[int], Sequence[Text]] = lambda _: ()
        self._shown: Sequence[Text] = ()

    def _show(self, draw: Callable[[int], Sequence[Text]]) -> None:
        """`draw` makes the lines for a width. Nothing repaints if they are the same."""
        self._draw = draw
        if (lines := draw(self.app.size.width - 2)) != self._shown:
            if lines and len(lines) != len(self._shown):
                self.styles.height = len(lines)
            self._shown = lines
            self.refresh()

    def on_resize(self) -> None:
        self._show(self._draw)

    def render_line(self, y: int) -> Strip:
        return self.strip_of(line(" ", *self._shown[y : y + 1]), self.size.width)


class BoardHeader(_Lines):
    def __init__(self, zone: tzinfo | None) -> None:
        super().__init__()
        self._zone, self._board, self._now = zone, Board(), 0.0

    def update(self, board: Board, rows: Sequence[SessionSummary], now: float) -> None:
        def draw(width: int) -> list[Text]:
            if board.failure:
                return [
                    fit(line((f"✗ Not updating: the reader failed. Restart agenttop. {board.failure}", "error")), width)
                ]
            limits = (window_line(window, self._now, self._zone, width) for window in board.windows)
            return [totals_line(rows, not board.is_whole, width), *limits]

        self._board, self._now = board, now
        self._show(draw)

    def tick(self, now: float) -> None:
        if any(words.age(now - each.read_at) != words.age(self._now - each.read_at) for each in self._board.windows):
            self._now = now
            self._show(self._draw)


class BoardDetails(_Lines):
    def __init__(self, home: PurePath) -> None:
        super().__init__()
        self._home = home
        self._look: object = None

    def update(self, row: SessionSummary | None, windows: Sequence[LimitWindow], now: float) -> None:
        if (look := (row, row and age_of(row, now))) != self._look:
            self._look = look
            self._show(lambda width: detail_lines(row, windows, now, self._home, width) if row else ())
