"""A question, over the screen that it is about."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.binding import Binding

from agenttop.text.lines import line
from agenttop.tui.screens.steady import SteadyScreen
from agenttop.widgets.key_bar import Hint, KeyBar
from agenttop.widgets.pane import Pane
from agenttop.widgets.text_view import TextView


class ConfirmScreen(SteadyScreen[bool]):
    """Asks for a yes or a no, and is dismissed with the answer."""

    BINDINGS = [
        Binding("y,enter", "answer(True)", show=False),
        Binding("n,escape,q,ctrl+c", "answer(False)", show=False),
    ]

    def __init__(self, question: str, detail: str, verb: str) -> None:
        super().__init__()
        self._lines = [line((question, "strong")), line((detail, "muted"))]
        self._verb = verb

    def compose(self) -> ComposeResult:
        yield Pane(TextView(), id="confirm")
        yield KeyBar()

    def on_mount(self) -> None:
        self.query_one(Pane).entitle(line(self._verb.capitalize()))
        self.query_one(TextView).show("question", None, lambda _: self._lines)
        self.query_one(KeyBar).update([Hint("y", self._verb, "answer(True)"), Hint("esc", "cancel", "answer(False)")])

    def action_answer(self, yes: bool) -> None:
        self.dismiss(yes)
