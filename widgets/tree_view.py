"""This tree is drawn line by line, so that an update costs the same at any size."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from operator import attrgetter, indexOf

from textual import events
from textual.cache import LRUCache
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from agenttop.text.lines import line
from agenttop.text.outline import OutlineRow, flatten
from agenttop.text.styled import Text
from agenttop.widgets.paint import Painter, console_of, palette_of

_PAINTED_LINES = 256


def fold_mark(row: OutlineRow) -> str:
    """Return the two cells that show whether a row is folded."""
    if not row.foldable:
        return "  "
    return "▸ " if row.folded else "▾ "


class TreeView(ScrollView, Painter, can_focus=True, inherit_bindings=False):
    """The view keeps a cursor, folds and a scroll position. A subclass calls `set_tree` and defines `row_text`."""

    ALLOW_SELECT = False

    class Changed(Message):
        """The cursor moved."""

    class Folded(Message):
        """A row was folded or unfolded."""

    class Resized(Message):
        """The view has a new size."""

    class Chosen(Message):
        """A row was double-clicked."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: list[OutlineRow] = []
        self.index = 0
        self.folds: dict[str, bool] = {}  # Kept by id, so that they outlast updates.
        self.placeholder: Sequence[Text] = ()
        self.pattern: re.Pattern[str] | None = None  # What to highlight.
        self._roots: Sequence[str] = ()
        self._children_of: Callable[[str], Sequence[str]] = lambda _: ()
        self._strips: dict[int, Strip] = {}  # The lines in view, by row index.
        self._painted: LRUCache[tuple[Text, str, int], Strip] = LRUCache(_PAINTED_LINES)

    def row_text(self, row: OutlineRow, width: int) -> Text:
        """Return the text of a row at the given width."""
        raise NotImplementedError

    def starts_folded(self, key: str) -> bool:
        """Return whether a row is folded until the user opens it."""
        return False

    def is_linked(self, row: OutlineRow) -> bool:
        """Return whether the row belongs to what is under the other pane's cursor."""
        return False

    @property
    def cursor(self) -> str | None:
        """Return the id of the row under the cursor."""
        return self.rows[self.index].id if self.rows else None

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus

    @property
    def row_width(self) -> int:
        return max(0, self.scrollable_content_region.width - 1)

    def set_tree(self, roots: Sequence[str], children: Callable[[str], Sequence[str]]) -> None:
        """Show a tree, given the ids of its roots and a function from an id to its children's ids."""
        self._roots = roots
        self._children_of = children
        self._lay_out()

    def reset(self) -> None:
        """Forget the rows, the cursor and the folds, before an unrelated tree is shown."""
        self.rows = []
        self.index = 0
        self.folds = {}

    def _lay_out(self) -> None:
        """List the unfolded rows again. The cursor keeps its row, and that row keeps its place on screen."""
        old_cursor = self.cursor
        old_index = self.index
        top = round(self.scroll_y)
        self.rows = flatten(self._roots, self._children_of, self._is_folded)
        found = None if old_cursor is None else self._index_of(old_cursor)
        self.index = self._clamped(old_index if found is None else found)
        self.virtual_size = Size(0, len(self.rows))
        if self.index != old_index and len(self.rows) > self.size.height:
            self._scroll(top + self.index - old_index)
        self.repaint()

    def _clamped(self, index: int) -> int:
        return max(0, min(index, len(self.rows) - 1))

    def _all_rows(self) -> list[OutlineRow]:
        """Return every row, as if nothing were folded."""
        return flatten(self._roots, self._children_of)

    def _is_folded(self, key: str) -> bool:
        return self.folds[key] if key in self.folds else self.starts_folded(key)

    def repaint(self) -> None:
        """Draw the rows in view again, and refresh only those that differ."""
        before = self._strips
        top = round(self.scroll_y)
        # Textual is slow to work out the sizes, so they are asked for once.
        width, height = self.size
        row_width = self.row_width
        self._strips = {index: self._drawn(index, row_width, width) for index in range(top, top + height)}
        for index, strip in self._strips.items():
            if strip is not before.get(index) and strip != before.get(index):
                self.refresh_line(index)

    def render_line(self, y: int) -> Strip:
        index = round(self.scroll_y) + y
        if index not in self._strips:
            self._strips[index] = self._drawn(index, self.row_width, self.size.width)
        return self._strips[index]

    def _drawn(self, index: int, row_width: int, width: int) -> Strip:
        """Return one line of the view: a row, a line of the placeholder, or a blank."""
        text = Text()
        highlight = ""
        if index < len(self.rows):
            text = self.row_text(self.rows[index], row_width)
            if self.pattern:
                text = text.highlighted(self.pattern, "match")
            highlight = self._highlight_at(index)
        elif not self.rows:
            text = self._placeholder_line(index, row_width)
        # Painting costs more than looking up.
        key = (text, highlight, width)
        strip = self._painted.get(key)
        if strip is None:
            strip = self.strip_of(line(" ", text), width, highlight)
            self._painted[key] = strip
        return strip

    def _highlight_at(self, index: int) -> str:
        if index == self.index and self.shows_cursor:
            return "cursor"
        if self.is_linked(self.rows[index]):
            return "linked"
        return ""

    def _placeholder_line(self, index: int, width: int) -> Text:
        console = console_of(palette_of(self))
        lines: list[Text] = []
        for paragraph in self.placeholder:
            lines += paragraph.wrap(console, max(1, width))
        return lines[index] if index < len(lines) else Text()

    def navigate(self, move: str) -> None:
        """Move the cursor or change the folds, as a key asks."""
        if not self.rows:
            return
        page = max(1, self.size.height - 1)
        targets = {
            "up": self.index - 1,
            "down": self.index + 1,
            "page_up": self.index - page,
            "page_down": self.index + page,
            "top": 0,
            "bottom": len(self.rows) - 1,
        }
        row = self.rows[self.index]
        if move in targets:
            self.move_to(targets[move])
        elif move == "left":
            self._fold_or_leave(row)
        elif move == "right":
            self._unfold_or_enter(row)
        elif move == "toggle" and row.foldable:
            self._toggle(row)
        elif move == "fold_all":
            self._fold_all(row)
        elif move == "unfold_all":
            self._unfold_all()

    def _fold_or_leave(self, row: OutlineRow) -> None:
        if row.foldable and not row.folded:
            self._toggle(row)
        elif row.parent is not None:
            self.reveal(row.parent)

    def _unfold_or_enter(self, row: OutlineRow) -> None:
        if not row.foldable:
            return
        if row.folded:
            self._toggle(row)
        else:
            self.move_to(self.index + 1)

    def _toggle(self, row: OutlineRow) -> None:
        self.folds[row.id] = not row.folded
        self._lay_out()
        self.post_message(self.Folded())

    def _unfold_all(self) -> None:
        self.folds = {row.id: False for row in self._all_rows()}
        self._lay_out()
        self.move_to(self.index)

    def _fold_all(self, cursor_row: OutlineRow) -> None:
        """Fold every row, and move the cursor up to the one that hides it."""
        rows = {row.id: row for row in self._all_rows()}
        # A lone root stays open, or nothing would be left to see.
        top_level = 1 if len(self._roots) == 1 else 0
        self.folds = {key: row.level >= top_level for key, row in rows.items()}
        while cursor_row.level > top_level and cursor_row.parent is not None:
            cursor_row = rows[cursor_row.parent]
        self._lay_out()
        self.reveal(cursor_row.id)

    def reveal(self, key: str) -> None:
        """Put the cursor on a row, unfolding what hides it."""
        index = self._index_of(key)
        if index is None:
            self._unfold_above(key)
            index = self._index_of(key)
        self.move_to(self.index if index is None else index)

    def _unfold_above(self, key: str) -> None:
        parents = {row.id: row.parent for row in self._all_rows()}
        ancestor = parents.get(key)
        while ancestor is not None:
            self.folds[ancestor] = False
            ancestor = parents[ancestor]
        self._lay_out()

    def _index_of(self, key: str) -> int | None:
        if self.index < len(self.rows) and self.rows[self.index].id == key:
            return self.index
        try:
            # A tree may have many thousands of rows, so the search is left to C.
            return indexOf(map(attrgetter("id"), self.rows), key)
        except ValueError:
            return None

    def move_to(self, index: int) -> None:
        """Put the cursor on the row at this index, or on the nearest one."""
        old_index = self.index
        self.index = self._clamped(index)
        self.keep_in_view(self.index)
        for changed in (old_index, self.index):
            self._strips.pop(changed, None)
            self.refresh_line(changed)
        self.post_message(self.Changed())

    def keep_in_view(self, index: int) -> None:
        """Scroll no further than it takes to show the row at this index."""
        height = self.size.height
        if height:
            top = max(round(self.scroll_y), index - height + 1)
            self._scroll(min(index, top))

    def _scroll(self, top: int) -> None:
        self.scroll_to(y=top, animate=False, force=True, immediate=True)

    def on_click(self, event: events.Click) -> None:
        index = round(self.scroll_y) + event.y
        if event.y >= self.size.height or index >= len(self.rows):
            return
        was_selected = index == self.index
        is_left_of_text = event.x <= 2 * self.rows[index].level + 3
        self.move_to(index)
        if event.chain == 2:
            self.post_message(self.Chosen())
        elif was_selected and is_left_of_text:
            self.navigate("toggle")

    def on_resize(self) -> None:
        self.keep_in_view(self.index)
        self.repaint()
        self.post_message(self.Resized())

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips = {}
        self._painted.clear()

    def on_focus(self) -> None:
        self.call_later(self.repaint)

    def on_blur(self) -> None:
        self.call_later(self.repaint)
