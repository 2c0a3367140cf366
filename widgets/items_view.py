"""A report's rows."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.text.items import Item
from agenttop.text.lines import fit
from agenttop.text.outline import Row
from agenttop.text.styled import Text
from agenttop.widgets.tree_view import TreeView

_USUAL_HEIGHT = 28


class ItemsView(TreeView):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._items: dict[str, Item] = {}
        self._has_folds = False

    @property
    def item(self) -> Item | None:
        return self._items.get(self.cursor or "")

    def show(self, items: Sequence[Item], placeholder: Sequence[Text], afresh: bool) -> None:
        if afresh:
            self.rows, self.index, self.folds = [], 0, {}
            self.keep_in_view(0)
        self._items, self.placeholder = {item.id: item for item in items}, placeholder
        self._has_folds = any(item.children for item in items)
        # What was open stays open, though another row may have become the first.
        self.folds |= {item.id: False for item in items if item.is_open and item.id not in self.folds}
        room = self.app.size.height - _USUAL_HEIGHT if afresh and self.folds else 0
        for item in items[1:]:  # A tall window has room for more.
            if item.children and room > 0 and (room := room - len(item.children())) >= 0:
                self.folds[item.id] = False
        self.set_tree([item.id for item in items], self._below)

    def _below(self, key: str) -> Sequence[str]:
        below = children() if (children := self._items[key].children) else ()
        self._items.update((item.id, item) for item in below)
        return [item.id for item in below]

    def starts_folded(self, key: str) -> bool:
        return not self._items[key].is_open

    def row_text(self, row: Row, width: int) -> Text:
        mark = ("▸ " if row.folded else "▾ ") if row.foldable else "  " * self._has_folds
        return fit(self._items[row.id].draw(" " * row.level + mark, width), width)
