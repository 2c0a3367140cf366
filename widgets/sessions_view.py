"""The board's rows."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.features.board.rows import BoardColumns, age_of, board_row
from agenttop.model.board import SessionSummary
from agenttop.text.outline import Row
from agenttop.text.styled import Text
from agenttop.widgets.tree_view import TreeView


class SessionsView(TreeView, can_focus=False):
    def __init__(self) -> None:
        super().__init__(id="sessions")
        self._listed: dict[str, SessionSummary] = {}
        self._layout_of_rows = BoardColumns(width=0, project=0, columns=(), shares=())
        self._now = 0.0
        self._texts: dict[str, tuple[object, Text]] = {}

    @property
    def shows_cursor(self) -> bool:
        return True

    @property
    def chosen(self) -> SessionSummary | None:
        return self._listed.get(self.cursor or "")

    def update(self, rows: Sequence[SessionSummary], layout: BoardColumns, now: float) -> None:
        before, was_at_top = list(self._listed), not self.scroll_y
        self._listed, self._layout_of_rows, self._now = {row.path: row for row in rows}, layout, now
        if before == list(self._listed):
            return self.repaint()
        self.set_tree(list(self._listed), lambda _: ())
        if was_at_top:  # Or one that comes to need the user would arrive out of sight.
            self._scroll(0)
            self.keep_in_view(self.index)
        return None

    def ages(self, now: float) -> list[str]:
        """All in the rows in view that the clock alone changes."""
        top = round(self.scroll_y)
        return [age_of(self._listed[row.id], now) for row in self.rows[top : top + self.size.height]]

    def tick(self, now: float) -> None:
        before, self._now = self._now, now
        if self.ages(before) != self.ages(now):
            self.repaint()

    def row_text(self, row: Row, width: int) -> Text:
        standing = self._listed[row.id]
        look = standing, self._layout_of_rows, age_of(standing, self._now)
        if (known := self._texts.get(row.id)) is None or known[0] != look:
            known = self._texts[row.id] = look, board_row(standing, self._layout_of_rows, self._now)
        return known[1]
