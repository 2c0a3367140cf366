"""This view shows the board's rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from agenttop.features.board.rows import BoardColumns, age_of, board_row
from agenttop.model.board import SessionSummary
from agenttop.text.outline import OutlineRow
from agenttop.text.styled import Text
from agenttop.widgets.tree_view import TreeView


class _CachedRow(NamedTuple):
    """This record holds a row's text, with all that it was drawn from."""

    drawn_from: object
    text: Text


class SessionsView(TreeView, can_focus=False):
    """Each row is a session. A row's id is the path of its transcript."""

    def __init__(self) -> None:
        super().__init__(id="sessions")
        self._summaries: dict[str, SessionSummary] = {}
        self._columns = BoardColumns(width=0, project=0, columns=(), shares=())
        self._now = 0.0
        self._cached_rows: dict[str, _CachedRow] = {}

    @property
    def shows_cursor(self) -> bool:
        return True

    @property
    def chosen(self) -> SessionSummary | None:
        """Return the session under the cursor."""
        return self._summaries.get(self.cursor or "")

    def update(self, rows: Sequence[SessionSummary], layout: BoardColumns, now: float) -> None:
        """Show these sessions, in this order."""
        old_paths = list(self._summaries)
        was_at_top = not self.scroll_y
        self._summaries = {row.path: row for row in rows}
        self._columns = layout
        self._now = now
        paths = list(self._summaries)
        if paths == old_paths:
            self.repaint()
            return
        self.set_tree(paths, lambda _: ())
        if was_at_top:  # Otherwise a session that comes to need the user would arrive out of sight.
            self._scroll(0)
            self.keep_in_view(self.index)

    def ages(self, now: float) -> list[str]:
        """Return the ages in the visible rows. They are all that the clock alone can change."""
        top = round(self.scroll_y)
        return [age_of(self._summaries[row.id], now) for row in self.rows[top : top + self.size.height]]

    def tick(self, now: float) -> None:
        """Repaint if the clock has changed a visible row."""
        before = self._now
        self._now = now
        if self.ages(before) != self.ages(now):
            self.repaint()

    def row_text(self, row: OutlineRow, width: int) -> Text:
        summary = self._summaries[row.id]
        drawn_from = (summary, self._columns, age_of(summary, self._now))
        cached = self._cached_rows.get(row.id)
        if cached is None or cached.drawn_from != drawn_from:
            cached = _CachedRow(drawn_from, board_row(summary, self._columns, self._now))
            self._cached_rows[row.id] = cached
        return cached.text
