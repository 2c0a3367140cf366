"""These widgets are the lines above and below the board's rows."""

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
    """This widget shows a few lines, and makes itself as high as they are."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._draw: Callable[[int], Sequence[Text]] = lambda _: ()
        self._shown: Sequence[Text] = ()

    def _show(self, draw: Callable[[int], Sequence[Text]]) -> None:
        """Show the lines that `draw` makes for a width. Nothing repaints if they are the same."""
        self._draw = draw
        lines = draw(self.app.size.width - 2)  # There is a margin on each side.
        if lines == self._shown:
            return
        if lines and len(lines) != len(self._shown):
            self.styles.height = len(lines)
        self._shown = lines
        self.refresh()

    def on_resize(self) -> None:
        self._show(self._draw)

    def render_line(self, y: int) -> Strip:
        text = self._shown[y] if y < len(self._shown) else None
        return self.strip_of(line(" ", text), self.size.width)


class BoardHeader(_Lines):
    """The header shows the totals of the listed sessions, and a line for each of the subscription's limits."""

    def __init__(self, zone: tzinfo | None) -> None:
        super().__init__()
        self._zone = zone
        self._board = Board()
        self._now = 0.0

    def update(self, board: Board, rows: Sequence[SessionSummary], now: float, all_projects: bool) -> None:
        deleted = [spend for spend in board.deleted if all_projects or spend.is_here]

        def draw(width: int) -> list[Text]:
            if board.failure:
                message = f"✗ Not updating: the reader failed. Restart agenttop. {board.failure}"
                return [fit(line((message, "error")), width)]
            limits = (window_line(window, self._now, self._zone, width) for window in board.windows)
            return [totals_line(rows, not board.has_totals, width, deleted), *limits]

        self._board = board
        self._now = now
        self._show(draw)

    def tick(self, now: float) -> None:
        """Draw again if the clock has changed how old a limit's reading is said to be."""
        if self._ages(now) != self._ages(self._now):
            self._now = now
            self._show(self._draw)

    def _ages(self, now: float) -> list[str]:
        return [words.age(now - window.read_at) for window in self._board.windows]


class BoardDetails(_Lines):
    """These lines describe the session under the cursor."""

    def __init__(self, home: PurePath) -> None:
        super().__init__()
        self._home = home
        self._drawn_from: object = None

    def update(self, row: SessionSummary | None, windows: Sequence[LimitWindow], now: float) -> None:
        drawn_from = (row, age_of(row, now)) if row else None
        if drawn_from == self._drawn_from:
            return
        self._drawn_from = drawn_from
        if row is None:
            self._show(lambda _: ())
        else:
            self._show(lambda width: detail_lines(row, windows, now, self._home, width))
