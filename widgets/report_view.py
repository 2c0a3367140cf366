"""A report takes the place of the panes. It is a list, with a chart above and a list or a text below."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget

from agenttop.live.frame import Frame
from agenttop.text.items import Item
from agenttop.text.lines import line
from agenttop.text.styled import Text
from agenttop.widgets.catch_up import CatchUpWorker
from agenttop.widgets.icicle_view import IcicleView
from agenttop.widgets.items_view import ItemsView
from agenttop.widgets.pages.blocks import as_text
from agenttop.widgets.pane import Pane
from agenttop.widgets.text_view import COPY_WIDTH, Page, TextView
from agenttop.widgets.view_state import Bound, OpenReport, ViewState

_WIDTH_FOR_CHART = 120
_HEIGHT_FOR_CHART = 32
_COPY_ROW_WIDTH = 120
_BORDER_LINES = 2
_TITLE_MARGIN = 6  # A pane's top edge needs this many cells beside its title and its heads.
_MIN_LOWER_HEIGHT = 4
_MAX_PAUSE_SECONDS = 2.0


class Listing(NamedTuple):
    """A listing is one of a report's lists, with its title and column heads."""

    title: Callable[[int], Text]  # For a width.
    items: Sequence[Item] = ()
    empty: Sequence[Text] = ()  # This is shown if there are no items.
    heads: Text = Text()


class Detail(NamedTuple):
    """A detail is the text below a report's list, about the row under the cursor."""

    title: Text
    page: Page
    version: object  # While this is equal, the page is not laid out again.


class ReportPage(NamedTuple):
    """This record holds all that a report shows."""

    upper: Listing
    lower: Listing | None = None
    detail: Callable[[Item], Detail | None] | None = None  # Of the row under the cursor.
    has_icicle: bool = False
    screen_for: Callable[[Item], Screen[None] | None] | None = None  # What `enter` opens on a row of the lower list.


# It runs in a thread. Once the callable says no, nobody waits for the page any more.
MakePage = Callable[[ViewState, Callable[[], bool]], ReportPage]

_WORKING = ReportPage(Listing(title=lambda _: line("Reading…")))


class _Subject(NamedTuple):
    """The subject is what a page is about. With a new one, the cursor and the folds start afresh."""

    report: OpenReport
    session_path: str | None


class ReportView(Bound):
    """This view makes the open report's page in a thread, and makes it again for each new frame."""

    def __init__(self, make: MakePage) -> None:
        super().__init__(id="report")
        self.upper = ItemsView("upper")
        self.lower = ItemsView("lower")
        self.text = TextView()
        self._icicle = IcicleView()
        self._chart_pane = Pane(self._icicle, id="chart")
        self._upper_pane = Pane(self.upper, id="upper-pane")
        self._lower_pane = Pane(self.lower, self.text, id="lower-pane")
        self._make = make
        self._page = _WORKING
        self._subject: _Subject | None = None
        self._made_from: Frame | None = None
        self._updater = CatchUpWorker(self, self._is_stale, self._update)

    def compose(self) -> ComposeResult:
        yield from (self._chart_pane, self._upper_pane, self._lower_pane)

    @property
    def views(self) -> list[Widget]:
        """Return the views that can take the focus, from the top down."""
        if self._page.lower:
            return [self.upper, self.lower]
        if self._page.detail:
            return [self.upper, self.text]
        return [self.upper]

    @property
    def item(self) -> Item | None:
        """Return the item under the cursor of the list that has the focus."""
        return (self.lower if self.lower.has_focus else self.upper).item

    def screen_for(self, item: Item) -> Screen[None] | None:
        """Return the screen that this row opens, if it has one."""
        if self.lower.has_focus and self._page.screen_for:
            return self._page.screen_for(item)
        return None

    def text_shown(self) -> str:
        """Return the text for the clipboard or the pager."""
        if self.text.has_focus:
            return as_text(self.text.page(COPY_WIDTH))
        texts = [_rows_as_text(self.upper)]
        if self._page.lower:
            texts.append(_rows_as_text(self.lower))
        return "\n\n".join(texts)

    def watch_state(self, state: ViewState) -> None:
        if state.report is None:
            return
        if self._subject is not None and state.report.name != self._subject.report.name:
            self._show(_WORKING, None)
        self._updater.wake()

    def _is_stale(self) -> bool:
        state = self.state
        return state.report is not None and (_subject_of(state) != self._subject or state.frame is not self._made_from)

    async def _update(self) -> None:
        state = self.state
        started = time.monotonic()
        subject = _subject_of(state)

        def is_wanted() -> bool:
            return self.is_attached and _subject_of(self.state) == subject

        page = await asyncio.to_thread(self._make, state, is_wanted)
        if is_wanted():
            self._made_from = state.frame
            self._show(page, subject)
            if self._is_stale():  # A busy session must leave the keys most of the time.
                elapsed = time.monotonic() - started
                await asyncio.sleep(min(_MAX_PAUSE_SECONDS, 2 * elapsed))

    def _show(self, page: ReportPage, subject: _Subject | None) -> None:
        afresh = subject != self._subject
        self._page = page
        self._subject = subject
        self.upper.show(page.upper.items, page.upper.empty, afresh)
        if page.lower:
            self.lower.show(page.lower.items, page.lower.empty, afresh)
        self._arrange()

    def _arrange(self) -> None:
        """Show, size and entitle the three panes for the current page."""
        page = self._page
        self._arrange_chart()
        title_width = self.size.width - _TITLE_MARGIN
        self._upper_pane.entitle(page.upper.title(title_width - page.upper.heads.cell_len), page.upper.heads)
        self.lower.display = page.lower is not None
        self.text.display = page.lower is None
        self._lower_pane.display = bool(page.lower or (page.detail and page.upper.items))
        if page.lower:
            self._lower_pane.entitle(page.lower.title(title_width))
            height = min(len(self.lower.rows) + _BORDER_LINES, self.size.height * 2 // 5)
            self._lower_pane.styles.height = max(_MIN_LOWER_HEIGHT, height)
        elif page.detail:
            self._show_detail(page.detail(self.upper.item) if self.upper.item else None)

    def _arrange_chart(self) -> None:
        state = self.state
        has_room = self.size.width >= _WIDTH_FOR_CHART and self.size.height >= _HEIGHT_FOR_CHART
        self._chart_pane.display = self._page.has_icicle and has_room
        if self._chart_pane.display and state.session and state.report:
            self._chart_pane.entitle(line("Where it went"), line(("a block is an agent and all below it", "muted")))
            self._chart_pane.styles.height = self._icicle.draw(state.session, state.report.root) + _BORDER_LINES

    def _show_detail(self, detail: Detail | None) -> None:
        """Show the detail in all the lines that the list leaves, and in half of the height at least."""
        height = self.size.height
        self._lower_pane.styles.height = max(height // 2, height - len(self.upper.rows) - _BORDER_LINES)
        if detail is None:
            detail = Detail(title=Text(), page=lambda _: (), version=None)
        self._lower_pane.entitle(detail.title)
        self.text.show(self.upper.cursor, detail.version, detail.page)

    def on_resize(self) -> None:
        self._arrange()

    def on_tree_view_changed(self) -> None:
        self._arrange()

    def on_tree_view_folded(self) -> None:
        self._arrange()


def _subject_of(state: ViewState) -> _Subject | None:
    if state.report is None:
        return None
    session_path = state.session.path if state.session else None
    return _Subject(state.report, session_path)


def _rows_as_text(view: ItemsView) -> str:
    return "\n".join(view.row_text(row, _COPY_ROW_WIDTH).plain.rstrip() for row in view.rows)
