"""The line in which a search is typed."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.widget import Widget
from textual.widgets import Input

from agenttop.present.lines import line
from agenttop.widgets.bar import Bar


class FindBar(Widget):
    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.input = Input(placeholder=placeholder, compact=True, select_on_focus=False, max_length=200)
        self.input.cursor_blink = False
        self._slash, self._state = Bar(id="slash"), Bar(id="find-state")

    def compose(self) -> ComposeResult:
        self._slash.show(lambda _: line((" /", "key")))
        yield from (self._slash, self.input, self._state)

    def report(self, state: str) -> None:
        self._state.styles.width = len(state) + 1
        self._state.show(lambda _: line((state, "muted")))
