"""A report in place of the panes: a list, with a chart above it and a second list or a text below."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual.app import ComposeResult
from textual.widget import Widget

from agenttop.text.items import Item
from agenttop.text.lines import line
from agenttop.text.styled import Text
from agenttop.widgets.catch_up import CatchUpWorker
from agenttop.widgets.icicle_view import IcicleView
from agenttop.widgets.items_view import ItemsView
from agenttop.widgets.pages.blocks import as_text
from agenttop.widgets.pane import Pane
from agenttop.widgets.text_view import Page, TextView
from agenttop.widgets.view_state import Bound, ViewState

_ROOM_FOR_CHART = (120, 32)


class Listing(NamedTuple):
    title: Callable[[int], Text]  # For a width.
    items: Sequence[Item] = ()
    empty: Sequence[Text] = ()
    heads: Text = Text()


class Detail(NamedTuple):
    title: Text
    page: Page
    version: object


class ReportPage(NamedTuple):
    upper: Listing
    lower: Listing | None = None
    detail: Callable[[Item], Detail | None] | None = None  # Of the row under the cursor.
    has_icicle: bool = False


# It runs in a thread. Once the callable says no, nobody waits for the page any more.
MakePage = Callable[[ViewState, Callable[[], bool]], ReportPage]

_WORKING = ReportPage(Listing(title=lambda _: line("Reading…")))


class ReportView(Bound):
    def __init__(self, make: MakePage) -> None:
        super().__init__(id="report")
        self.upper, self.lower, self.text, self._icicle = (
            ItemsView("upper"),
            ItemsView("lower"),
            TextView(),
            IcicleView(),
        )
        self._chart_pane, self._upper_pane = Pane(self._icicle, id="chart"), Pane(self.upper, id="upper-pane")
        self._lower_pane = Pane(self.lower, self.text, id="lower-pane")
        self._make, self._page = make, _WORKING
        self._subject: tuple[object, ...] | None = None
        self._made_from: object = None
        self._updater = CatchUpWorker(self, self._is_stale, self._update)

    def compose(self) -> ComposeResult:
        yield from (self._chart_pane, self._upper_pane, self._lower_pane)

    @property
    def views(self) -> list[Widget]:
        return [self.upper, *([self.lower] if self._page.lower else [self.text] if self._page.detail else [])]

    @property
    def item(self) -> Item | None:
        return (self.lower if self.lower.has_focus else self.upper).item

    def text_shown(self) -> str:
        if self.text.has_focus:
            return as_text(self.text.page(100))
        lists = (self.upper, self.lower) if self._page.lower else (self.upper,)
        return "\n\n".join("\n".join(view.row_text(row, 120).plain.rstrip() for row in view.rows) for view in lists)

    def watch_state(self, state: ViewState) -> None:
        if state.report is None:
            return
        if self._subject is not None and state.report.name != self._subject[0]:
            self._show(_WORKING, None)
        self._updater.wake()

    def _is_stale(self) -> bool:
        state = self.state
        return state.report is not None and (_subject_of(state) != self._subject or state.frame is not self._made_from)

    async def _update(self) -> None:
        state, started = self.state, time.monotonic()
        subject = _subject_of(state)

        def is_wanted() -> bool:
            return self.is_attached and _subject_of(self.state) == subject

        page = await asyncio.to_thread(self._make, state, is_wanted)
        if is_wanted():
            self._made_from = state.frame
            self._show(page, subject)
            if self._is_stale():  # A busy session must leave the keys most of the time.
                await asyncio.sleep(min(2.0, 2 * (time.monotonic() - started)))

    def _show(self, page: ReportPage, subject: tuple[object, ...] | None) -> None:
        afresh, self._page, self._subject = subject != self._subject, page, subject
        self.upper.show(page.upper.items, page.upper.empty, afresh)
        if page.lower:
            self.lower.show(page.lower.items, page.lower.empty, afresh)
        self._arrange()

    def _arrange(self) -> None:
        page, (width, height), state = self._page, self.size, self.state
        self._chart_pane.display = page.has_icicle and width >= _ROOM_FOR_CHART[0] and height >= _ROOM_FOR_CHART[1]
        if self._chart_pane.display and state.session and state.report:
            self._chart_pane.entitle(line("Where it went"), line(("a block is an agent and all below it", "muted")))
            self._chart_pane.styles.height = self._icicle.draw(state.session, state.report.root) + 2
        self._upper_pane.entitle(page.upper.title(width - 6 - page.upper.heads.cell_len), page.upper.heads)
        self.lower.display, self.text.display = page.lower is not None, page.lower is None
        self._lower_pane.display = bool(page.lower or (page.detail and page.upper.items))
        if page.lower:
            self._lower_pane.entitle(page.lower.title(width - 6))
            self._lower_pane.styles.height = max(4, min(len(self.lower.rows) + 2, height * 2 // 5))
        elif page.detail:
            self._lower_pane.styles.height = max(height // 2, height - len(self.upper.rows) - 2)
            detail = page.detail(self.upper.item) if self.upper.item else None
            self._lower_pane.entitle(detail.title if detail else Text())
            self.text.show(self.upper.cursor, detail and detail.version, detail.page if detail else lambda _: ())

    def on_resize(self) -> None:
        self._arrange()

    on_tree_view_changed = on_tree_view_folded = on_resize


def _subject_of(state: ViewState) -> tuple[object, ...] | None:
    return (state.report.name, state.report, state.session and state.session.path) if state.report else None
