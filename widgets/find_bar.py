"""The find bar is the line in which a search is typed."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.widget import Widget
from textual.widgets import Input

from agenttop.text.lines import line
from agenttop.widgets.bar import Bar
from agenttop.widgets.view_state import Bound, ViewState


class FindBar(Widget):
    """The bar has a slash, the input, and a few words on what was found."""

    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.input = Input(placeholder=placeholder, compact=True, select_on_focus=False, max_length=200)
        self.input.cursor_blink = False
        self._slash = Bar(id="slash")
        self._report = Bar(id="find-state")

    def compose(self) -> ComposeResult:
        self._slash.show(lambda _: line((" /", "key")))
        yield from (self._slash, self.input, self._report)

    def report(self, outcome: str) -> None:
        """Show what the search has found, at the right end of the bar."""
        self._report.styles.width = len(outcome) + 1
        self._report.show(lambda _: line((outcome, "muted")))


class BoundFindBar(FindBar, Bound):
    """This is the main screen's find bar, which follows the view state."""

    def watch_state(self, state: ViewState) -> None:
        if state.find.in_text:
            self.input.placeholder = "text in the inspector"
        else:
            self.input.placeholder = "task, type, model, status, or text in a transcript"
        self.report(state.found)
