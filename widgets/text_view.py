"""This view shows any amount of text. It lays the text out off the event loop, and draws it line by line."""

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
from agenttop.widgets.pages.blocks import Block, Line, as_strip, lay_out
from agenttop.widgets.pages.matches import Matches, find_matches
from agenttop.widgets.paint import Painter, console_of, palette_of

Page = Callable[[int], Iterable[Block]]  # For a width. It runs in a thread, and may read bodies.


COPY_WIDTH = 100  # A page is made for this width when it goes to the clipboard or the pager.
_MIN_WIDTH = 4


class _Request(NamedTuple):
    """This record holds all that decides what the view shows."""

    subject: object = None
    version: object = None
    width: int = 0
    palette: Palette = DARK
    pattern: re.Pattern[str] | None = None


class TextView(ScrollView, Painter, can_focus=True, inherit_bindings=False):
    """The view scrolls through a page, and highlights the matches of `pattern` in it."""

    ALLOW_SELECT = False

    class Searched(Message):
        """The matches have changed."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.page: Page = lambda _: ()
        self.pattern: re.Pattern[str] | None = None
        self._lines: list[Line] = []
        self._matches = Matches()
        self._current_match = 0
        self._wanted = _Request()
        self._shown = _Request()
        self._version_may_lag = False
        self._updater = CatchUpWorker(self, self._is_stale, self._update, self._may_lag)

    def show(self, subject: object, version: object, page: Page, may_lag: bool = False) -> None:
        """Show a page. A new subject starts at its top or first match, and an unchanged version costs nothing.

        With `may_lag`, a new version of the page on show can follow a moment later.
        """
        self.page = page
        self._version_may_lag = may_lag
        width = self.scrollable_content_region.width - 1  # There is a margin on the left.
        self._wanted = _Request(subject, version, width, palette_of(self), self.pattern)
        if self.size.width > 2:
            self._updater.wake()

    def show_again(self) -> None:
        """Lay the page out again if the width, the theme or the search has changed."""
        self.show(self._wanted.subject, self._wanted.version, self.page, self._version_may_lag)

    def _is_stale(self) -> bool:
        return self._wanted != self._shown

    def _may_lag(self) -> bool:
        """Return whether the page may lag, and nothing but its version has changed."""
        return self._version_may_lag and self._wanted._replace(version=self._shown.version) == self._shown

    async def _update(self) -> None:
        wanted = self._wanted
        before = self._shown
        lines = self._lines
        only_search_changed = wanted._replace(pattern=before.pattern) == before
        if not only_search_changed:
            console = console_of(wanted.palette)
            width = max(_MIN_WIDTH, wanted.width)
            lines = await asyncio.to_thread(lay_out, self.page, width, console, wanted.palette.code)
        matches = Matches()
        if wanted.pattern:
            matches = await asyncio.to_thread(find_matches, lines, wanted.pattern)

        self._shown = wanted
        is_new_subject = wanted.subject != before.subject
        if is_new_subject:
            self.scroll_to(y=0, animate=False, immediate=True)
        if (lines, matches) != (self._lines, self._matches):  # A tuple does not compare an item with itself.
            self._set_lines(lines, matches)
        if wanted.pattern:
            if is_new_subject or wanted.pattern != before.pattern:
                self._current_match = 0
                self.next_match(0)
            self.post_message(self.Searched())

    def _set_lines(self, lines: list[Line], matches: Matches) -> None:
        """Refresh only the lines that differ. On a running agent's page, that is one or two."""
        before = self._lines
        same_matches = matches == self._matches
        self._lines = lines
        self._matches = matches
        self.virtual_size = Size(0, len(lines))
        top = round(self.scroll_y)
        for index in range(top, top + self.size.height):
            # These are slices because the index may lie past the end of either list.
            if not same_matches or lines[index : index + 1] != before[index : index + 1]:
                self.refresh_line(index)

    def next_match(self, direction: int) -> None:
        """Step by `direction` through the matches, and scroll to the one that is then current."""
        if not self._matches.lines:
            return
        self._current_match = (self._current_match + direction) % len(self._matches.lines)
        index = self._matches.lines[self._current_match]
        if not self.scroll_y <= index < self.scroll_y + self.size.height:
            self.scroll_to(y=index - self.size.height // 3, animate=False, force=True, immediate=True)
        self.refresh()

    def match_place(self) -> tuple[int, int]:
        """Return which match is the current one (0 for none), and how many there are."""
        return min(self._current_match + 1, len(self._matches.lines)), len(self._matches.lines)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.show_again())

    def on_resize(self) -> None:
        self.show_again()

    def render_line(self, y: int) -> Strip:
        index = round(self.scroll_y) + y
        content = self._lines[index] if index < len(self._lines) else ""
        strip = as_strip(content)
        for span in self._matches.spans.get(index, ()):
            style_name = "match.current" if span.match_number == self._current_match else "match"
            style = console_of(palette_of(self)).get_style(style_name)
            matched = Strip([Segment(strip.crop(span.start, span.end).text, style)])
            strip = Strip.join([strip.crop(0, span.start), matched, strip.crop(span.end)])
        with_margin = Strip.join([Strip.blank(1), strip])
        return with_margin.adjust_cell_length(self.size.width).apply_style(self.base_style)

    def navigate(self, move: str) -> None:
        """Scroll as a key asks."""
        page = max(1, self.size.height - 1)
        distances = {
            "up": -1,
            "down": 1,
            "page_up": -page,
            "page_down": page,
            "toggle": page,
            "top": -len(self._lines),
            "bottom": len(self._lines),
        }
        self.scroll_to(y=self.scroll_y + distances.get(move, 0), animate=False, immediate=True)
