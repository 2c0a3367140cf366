"""The line in which a search is typed."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.widget import Widget
from textual.widgets import Input

from agenttop.text.lines import line
from agenttop.widgets.bar import Bar
from agenttop.widgets.view_state import Bound, ViewState


class FindBar(Widget):
    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.input = Input(placeholder=placeholder, compact=True, select_on_focus=False, max_length=200)
        self.input.cursor_blink = False
        self._slash, self._report = Bar(id="slash"), Bar(id="find-state")

    def compose(self) -> ComposeResult:
        self._slash.show(lambda _: line((" /", "key")))
        yield from (self._slash, self.input, self._report)

    def report(self, state: str) -> None:
        self._report.styles.width = len(state) + 1
        self._report.show(lambda _: line((state, "muted")))


class BoundFindBar(FindBar, Bound):
    def watch_state(self, state: ViewState) -> None:
        among_agents = "task, type, model, status, or text in a transcript"
        self.input.placeholder = "text in the inspector" if state.find.in_text else among_agents
        self.report(state.found)
