"""Any amount of text, laid out off the event loop and drawn line by line."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable

from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from agenttop.present.lines import line
from agenttop.widgets.pages.blocks import Block, Line, lay_out
from agenttop.widgets.paint import console_of, palette_of, strip_of

Page = Callable[[int], Iterable[Block]]  # For a width. It runs in a thread, and may read bodies.


class TextView(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.page: Page = lambda _: ()
        self._lines: list[Line] = []
        self._wanted: tuple[object, ...] = (None, None)
        self._shown: tuple[object, ...] = (None, None)
        self._busy = False

    def show(self, subject: object, version: object, page: Page) -> None:
        """A new subject starts at the top. With the same subject and version, nothing is done."""
        self.page = page
        self._wanted = (subject, version, self.scrollable_content_region.width - 1, palette_of(self))
        if self._wanted != self._shown and not self._busy and self.size.width > 2:
            self._busy = True
            self.run_worker(self._lay_out())

    async def _lay_out(self) -> None:
        # Only the latest wish is served, so a held key does not queue up pages.
        while (wanted := self._wanted) != self._shown:
            page, width, palette = self.page, max(4, self.scrollable_content_region.width - 1), palette_of(self)
            lines = await asyncio.to_thread(lay_out, page, width, console_of(palette), palette.code)
            is_new, self._shown = wanted[0] != self._shown[0], wanted
            if is_new:
                self.scroll_to(y=0, animate=False, immediate=True)
            if lines != self._lines:
                self._lines, self.virtual_size = lines, Size(0, len(lines))
                self.refresh()
        self._busy = False

    def on_resize(self) -> None:
        self.show(self._wanted[0], self._wanted[1], self.page)

    def render_line(self, y: int) -> Strip:
        index = round(self.scroll_y) + y
        content = self._lines[index] if index < len(self._lines) else ""
        if isinstance(content, str):
            return strip_of(self, line(" ", content), self.size.width)
        return Strip.join([Strip.blank(1), content]).adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def navigate(self, move: str) -> None:
        page, every = max(1, self.size.height - 1), len(self._lines)
        steps = {"up": -1, "down": 1, "page_up": -page, "page_down": page, "toggle": page, "top": -every}
        self.scroll_to(y=self.scroll_y + {**steps, "bottom": every}.get(move, 0), animate=False, immediate=True)
