"""Any amount of text, laid out off the event loop and drawn line by line."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rich.segment import Segment
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from agenttop.themes.palettes import DARK, Palette
from agenttop.widgets.catch_up import CatchUpWorker
from agenttop.widgets.pages.blocks import Block, Line, lay_out
from agenttop.widgets.pages.matches import Matches
from agenttop.widgets.paint import Painter, console_of, palette_of

Page = Callable[[int], Iterable[Block]]  # For a width. It runs in a thread, and may read bodies.


class _Wish(NamedTuple):
    subject: object = None
    version: object = None
    width: int = 0
    palette: Palette = DARK
    pattern: re.Pattern[str] | None = None


class TextView(ScrollView, Painter, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    class Searched(Message):
        """The matches have changed."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.page: Page = lambda _: ()
        self.pattern: re.Pattern[str] | None = None
        self._lines: list[Line] = []
        self._matches = Matches()
        self._match = 0
        self._wanted = self._shown = _Wish()
        self._updater = CatchUpWorker(self, self._is_stale, self._update)

    def show(self, subject: object, version: object, page: Page) -> None:
        """A new subject starts at the top, or its first match. With the same subject and version, nothing is done."""
        self.page = page
        self._wanted = _Wish(subject, version, self.scrollable_content_region.width - 1, palette_of(self), self.pattern)
        if self.size.width > 2:
            self._updater.wake()

    def show_again(self) -> None:
        self.show(self._wanted.subject, self._wanted.version, self.page)

    def _is_stale(self) -> bool:
        return self._wanted != self._shown

    async def _update(self) -> None:
        wish = self._wanted
        before = self._shown
        lines = self._lines
        if wish._replace(pattern=before.pattern) != before:
            console, width = console_of(wish.palette), max(4, wish.width)
            lines = await asyncio.to_thread(lay_out, self.page, width, console, wish.palette.code)
        matches = await asyncio.to_thread(Matches.of, lines, wish.pattern) if wish.pattern else Matches()
        self._shown = wish
        if wish.subject != before.subject:
            self.scroll_to(y=0, animate=False, immediate=True)
        if (lines, matches) != (self._lines, self._matches):
            self._take(lines, matches)
        if wish.pattern and (wish.subject, wish.pattern) != (before.subject, before.pattern):
            self._match = 0
            self.next_match(0)
        if wish.pattern:
            self.post_message(self.Searched())

    def _take(self, lines: list[Line], matches: Matches) -> None:
        """Refreshes only the lines that differ: of a running agent's page, that is one or two."""
        before, same_matches = self._lines, matches == self._matches
        self._lines, self._matches, self.virtual_size = lines, matches, Size(0, len(lines))
        top = round(self.scroll_y)
        for index in range(top, top + self.size.height):
            if not same_matches or lines[index : index + 1] != before[index : index + 1]:
                self.refresh_line(index)

    def next_match(self, direction: int) -> None:
        if not self._matches.lines:
            return
        self._match = (self._match + direction) % len(self._matches.lines)
        index = self._matches.lines[self._match]
        if not self.scroll_y <= index < self.scroll_y + self.size.height:
            self.scroll_to(y=index - self.size.height // 3, animate=False, force=True, immediate=True)
        self.refresh()

    def match_place(self) -> tuple[int, int]:
        """Which match is the current one, or 0, and how many there are."""
        return min(self._match + 1, len(self._matches.lines)), len(self._matches.lines)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.show_again())

    def on_resize(self) -> None:
        self.show_again()

    def render_line(self, y: int) -> Strip:
        index, console = round(self.scroll_y) + y, console_of(palette_of(self))
        content = self._lines[index] if index < len(self._lines) else ""
        strip = Strip([Segment(content)]) if isinstance(content, str) else content
        for number, start, end in self._matches.cells.get(index, ()):
            style = console.get_style("match.current" if number == self._match else "match")
            strip = Strip.join(
                [strip.crop(0, start), Strip([Segment(strip.crop(start, end).text, style)]), strip.crop(end)]
            )
        return Strip.join([Strip.blank(1), strip]).adjust_cell_length(self.size.width).apply_style(self.base_style)

    def navigate(self, move: str) -> None:
        page, every = max(1, self.size.height - 1), len(self._lines)
        steps = {"up": -1, "down": 1, "page_up": -page, "page_down": page, "toggle": page, "top": -every}
        self.scroll_to(y=self.scroll_y + {**steps, "bottom": every}.get(move, 0), animate=False, immediate=True)
