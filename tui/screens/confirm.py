"""A question, over the screen that it is about."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding

from agenttop.text.lines import line
from agenttop.tui.screens.steady import SteadyScreen
from agenttop.widgets.key_bar import Hint, KeyBar
from agenttop.widgets.pane import Pane
from agenttop.widgets.text_view import TextView


class Alternative(NamedTuple):
    """This is what `p` does in a question about stopping, where `s` then means yes."""

    verb: str
    detail: str
    choose: Callable[[], None]


class ConfirmScreen(SteadyScreen[bool]):
    """Asks for a yes or a no, and is dismissed with the answer."""

    BINDINGS = [
        Binding("y,enter", "answer(True)", show=False),
        Binding("s", "stop", show=False),
        Binding("p", "alternative", show=False),
        Binding("n,escape,q,ctrl+c", "answer(False)", show=False),
    ]

    def __init__(self, question: str, detail: str, verb: str, alternative: Alternative | None = None) -> None:
        super().__init__()
        self._lines = [line((question, "strong")), line((detail, "muted"))]
        if alternative:
            self._lines.append(line((alternative.detail, "muted")))
        self._verb = verb
        self._alternative = alternative

    def compose(self) -> ComposeResult:
        yield Pane(TextView(), id="confirm")
        yield KeyBar()

    def on_mount(self) -> None:
        self.query_one(Pane).entitle(line(self._verb.capitalize()))
        self.query_one(TextView).show("question", None, lambda _: self._lines)
        hints = [Hint("y", self._verb, "answer(True)")]
        if self._alternative:
            self.query_one(Pane).add_class("with-alternative")  # It needs the room to explain both choices.
            hints = [Hint("s", self._verb, "stop"), Hint("p", self._alternative.verb, "alternative")]
        self.query_one(KeyBar).update([*hints, Hint("esc", "cancel", "answer(False)")])

    def action_stop(self) -> None:
        if self._alternative:
            self.dismiss(True)

    def action_alternative(self) -> None:
        if self._alternative:
            self.dismiss(False)
            self._alternative.choose()

    def action_answer(self, yes: bool) -> None:
        self.dismiss(yes)
