"""This view shows a report's rows."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.text.items import Item
from agenttop.text.lines import fit
from agenttop.text.outline import OutlineRow
from agenttop.text.styled import Text
from agenttop.widgets.tree_view import TreeView, fold_mark

_USUAL_HEIGHT = 28  # A taller window opens more rows.


class ItemsView(TreeView):
    """Each row is an `Item`, which draws itself and may have items below it."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._items: dict[str, Item] = {}
        self._has_folds = False

    @property
    def item(self) -> Item | None:
        """Return the item under the cursor."""
        return self._items.get(self.cursor or "")

    def show(self, items: Sequence[Item], placeholder: Sequence[Text], afresh: bool) -> None:
        """Show the items. The cursor, the folds and the scroll position are kept, unless `afresh` is set."""
        if afresh:
            self.reset()
            self.keep_in_view(0)
        self._items = {item.id: item for item in items}
        self.placeholder = placeholder
        self._has_folds = any(item.children for item in items)
        # What was open stays open, though another row may have become the first.
        for item in items:
            if item.is_open:
                self.folds.setdefault(item.id, False)
        if afresh and self.folds:
            self._unfold_to_fill(items[1:])
        self.set_tree([item.id for item in items], self._below)

    def _unfold_to_fill(self, items: Sequence[Item]) -> None:
        """Open as many more items as a tall window has room for."""
        room = self.app.size.height - _USUAL_HEIGHT
        for item in items:
            if room <= 0:
                return
            if item.children:
                room -= len(item.children())
                if room >= 0:
                    self.folds[item.id] = False

    def _below(self, key: str) -> Sequence[str]:
        """Return the ids of an item's children, which are made only when they are asked for."""
        make_children = self._items[key].children
        if not make_children:
            return []
        children = make_children()
        self._items.update((child.id, child) for child in children)
        return [child.id for child in children]

    def starts_folded(self, key: str) -> bool:
        return not self._items[key].is_open

    def row_text(self, row: OutlineRow, width: int) -> Text:
        mark = fold_mark(row) if row.foldable or self._has_folds else ""
        return fit(self._items[row.id].draw(" " * row.level + mark, width), width)
