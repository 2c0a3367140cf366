"""A tree drawn line by line, so that an update costs the same at any size."""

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
from agenttop.text.outline import Row, flatten
from agenttop.text.styled import Text
from agenttop.widgets.paint import Painter, console_of, palette_of


class TreeView(ScrollView, Painter, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    class Changed(Message):
        """The cursor moved."""

    class Folded(Message):
        """Or unfolded."""

    class Resized(Message):
        pass

    class Chosen(Message):
        """A row was double-clicked."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: list[Row] = []
        self.index = 0
        self.folds: dict[str, bool] = {}  # Kept by id, so that they outlast updates.
        self.placeholder: Sequence[Text] = ()
        self.pattern: re.Pattern[str] | None = None  # What to highlight.
        self._roots: Sequence[str] = ()
        self._children_of: Callable[[str], Sequence[str]] = lambda _: ()
        self._strips: dict[int, Strip] = {}
        self._paint: LRUCache[tuple[Text, str, int], Strip] = LRUCache(256)

    def row_text(self, row: Row, width: int) -> Text:
        raise NotImplementedError

    def starts_folded(self, key: str) -> bool:
        return False

    def is_linked(self, row: Row) -> bool:
        """Whether the row belongs to what is under the other pane's cursor."""
        return False

    @property
    def cursor(self) -> str | None:
        return self.rows[self.index].id if self.rows else None

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus

    @property
    def row_width(self) -> int:
        return max(0, self.scrollable_content_region.width - 1)

    def set_tree(self, roots: Sequence[str], children: Callable[[str], Sequence[str]]) -> None:
        self._roots, self._children_of = roots, children
        self._lay_out()

    def _lay_out(self) -> None:
        """The cursor keeps its row, and that row its place on screen."""
        before, index, top = self.rows, self.index, round(self.scroll_y)
        self.rows = flatten(self._roots, self._children_of, self._is_folded)
        if before and (found := self._index_of(before[index].id)) is not None:
            self.index = found
        self.index = max(0, min(self.index, len(self.rows) - 1))
        self.virtual_size = Size(0, len(self.rows))
        if self.index != index and len(self.rows) > self.size.height:
            self._scroll(top + self.index - index)
        self.repaint()

    def _is_folded(self, key: str) -> bool:
        return self.folds[key] if key in self.folds else self.starts_folded(key)

    def repaint(self) -> None:
        """Draw the rows in view again, and refresh only those that differ."""
        before, top, size, row_width = self._strips, round(self.scroll_y), self.size, self.row_width
        self._strips = {index: self._drawn(index, row_width, size.width) for index in range(top, top + size.height)}
        for index, strip in self._strips.items():
            if strip is not before.get(index) and strip != before.get(index):
                self.refresh_line(index)

    def render_line(self, y: int) -> Strip:
        if (index := round(self.scroll_y) + y) not in self._strips:
            self._strips[index] = self._drawn(index, self.row_width, self.size.width)
        return self._strips[index]

    def _drawn(self, index: int, row_width: int, width: int) -> Strip:
        text, highlight = Text(), ""
        if index < len(self.rows):
            row = self.rows[index]
            text = self.row_text(row, row_width)
            if self.pattern:
                text = text.highlighted(self.pattern, "match")
            if index == self.index and self.shows_cursor:
                highlight = "cursor"
            elif self.is_linked(row):
                highlight = "linked"
        elif not self.rows:
            console = console_of(palette_of(self))
            wrapped = [piece for each in self.placeholder for piece in each.wrap(console, max(1, row_width))]
            text = wrapped[index] if index < len(wrapped) else text
        # Painting costs more than looking up.
        if (strip := self._paint.get(look := (text, highlight, width))) is None:
            strip = self._paint[look] = self.strip_of(line(" ", text), width, highlight)
        return strip

    def navigate(self, move: str) -> None:
        if not self.rows:
            return
        row, page = self.rows[self.index], max(1, self.size.height - 1)
        steps = {"up": -1, "down": 1, "page_up": -page, "page_down": page}
        if move in steps:
            self.move_to(self.index + steps[move])
        elif move in ("top", "bottom"):
            self.move_to(0 if move == "top" else len(self.rows))
        elif move == "fold_all":
            self._fold_all(row)
        elif move == "unfold_all":
            self.folds = dict.fromkeys((each.id for each in flatten(self._roots, self._children_of)), False)
            self._lay_out()
            self.move_to(self.index)
        elif row.foldable and move in ("toggle", "right" if row.folded else "left"):
            self.folds[row.id] = not row.folded
            self._lay_out()
            self.post_message(self.Folded())
        elif move == "right" and row.foldable:
            self.move_to(self.index + 1)
        elif move == "left" and row.parent is not None:
            self.reveal(row.parent)

    def _fold_all(self, row: Row) -> None:
        """A lone root stays open, or nothing would be left to see."""
        every = {each.id: each for each in flatten(self._roots, self._children_of)}
        level = int(len(self._roots) == 1)
        self.folds = {key: each.level >= level for key, each in every.items()}
        while row.level > level and row.parent is not None:
            row = every[row.parent]
        self._lay_out()
        self.reveal(row.id)

    def reveal(self, key: str) -> None:
        """Put the cursor on a row, unfolding what hides it."""
        if (index := self._index_of(key)) is None:
            parents = {row.id: row.parent for row in flatten(self._roots, self._children_of)}
            above = parents.get(key)
            while above is not None:
                self.folds[above], above = False, parents[above]
            self._lay_out()
            index = self._index_of(key)
        self.move_to(self.index if index is None else index)

    def _index_of(self, key: str) -> int | None:
        if self.index < len(self.rows) and self.rows[self.index].id == key:
            return self.index
        try:
            return indexOf(map(attrgetter("id"), self.rows), key)
        except ValueError:
            return None

    def move_to(self, index: int) -> None:
        before, self.index = self.index, max(0, min(index, len(self.rows) - 1))
        self.keep_in_view(self.index)
        for each in (before, self.index):
            self._strips.pop(each, None)
            self.refresh_line(each)
        self.post_message(self.Changed())

    def keep_in_view(self, index: int) -> None:
        if self.size.height:
            self._scroll(min(index, max(round(self.scroll_y), index - self.size.height + 1)))

    def _scroll(self, top: int) -> None:
        self.scroll_to(y=top, animate=False, force=True, immediate=True)

    def on_click(self, event: events.Click) -> None:
        index = round(self.scroll_y) + event.y
        if event.y < self.size.height and index < len(self.rows):
            again = index == self.index
            self.move_to(index)
            if event.chain == 2:
                self.post_message(self.Chosen())
            elif again and event.x <= 2 * self.rows[index].level + 3:
                self.navigate("toggle")

    def on_resize(self) -> None:
        self.keep_in_view(self.index)
        self.repaint()
        self.post_message(self.Resized())

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips = {}
        self._paint.clear()

    def on_focus(self) -> None:
        self.call_later(self.repaint)

    def on_blur(self) -> None:
        self.call_later(self.repaint)
