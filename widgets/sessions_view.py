"""A list of sessions, with those that need attention first."""

from __future__ import annotations

from collections.abc import Mapping

from agenttop.model.session import Session
from agenttop.text.outline import Row
from agenttop.text.session_rows import need_for_attention, session_row
from agenttop.text.styled import Text
from agenttop.widgets.tree_view import TreeView


class SessionsView(TreeView, can_focus=False):
    def __init__(self) -> None:
        super().__init__(id="sessions")
        self._listed: Mapping[str, Session] = {}
        self._now = 0.0
        self._everywhere = False

    @property
    def shows_cursor(self) -> bool:
        return True

    def update(self, listed: Mapping[str, Session], query: str, everywhere: bool, now: float) -> None:
        self._listed, self._now, self._everywhere = listed, now, everywhere
        terms = query.casefold().split()
        rows = [row for row in listed.values() if all(t in f"{row.title} {row.cwd} {row.id}".casefold() for t in terms)]
        rows.sort(key=lambda row: need_for_attention(row, now))
        on_top = self.index == 0
        self.set_tree([row.path for row in rows], lambda _: ())
        if on_top:
            self.move_to(0)

    def row_text(self, row: Row, width: int) -> Text:
        return session_row(self._listed[row.id], width, self._now, self._everywhere)
