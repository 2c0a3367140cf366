"""Every key and every glyph."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from textual.app import ComposeResult

from agenttop import __version__
from agenttop.features.planning.type_rows import MARKS
from agenttop.model.agent import Status
from agenttop.text.lines import fit, line, status_word
from agenttop.text.styled import Text
from agenttop.tui import keys
from agenttop.tui.screens.steady import SteadyScreen
from agenttop.widgets.key_bar import KeyBar
from agenttop.widgets.pages.blocks import Block, heading
from agenttop.widgets.pane import Pane
from agenttop.widgets.text_view import TextView

_COLUMN_WIDTH = 37
_STATUSES = {
    Status.RUNNING: "on a request or a call",
    Status.WAITING: "only its children work",
    Status.ASKING: "needs your permission",
    Status.IDLE: "between turns",
    Status.DONE: "gave its answer",
    Status.FAILED: "ended on an API error",
    Status.STOPPED: "cut off or interrupted",
    Status.REFUSED: "the spawn got an error",
    Status.LOST: "its session died",
}
_FIGURES = {
    "own": "this agent's cost alone",
    "tree": "with all below it",
    "≥": "a lower bound",
    "$?": "no price or count is known",
    "ctx": "context window in use",
    "▲ △ ◇": "error, warning, note",
    "▸3": "three agents folded away",
}


class HelpScreen(SteadyScreen[None]):
    """Shows the help as one text that scrolls."""

    BINDINGS = keys.bindings(*(key.id for key in keys.GROUPS["Move"]), "back", "help", "quit")

    def compose(self) -> ComposeResult:
        yield Pane(TextView(), id="help")
        yield KeyBar()

    def on_mount(self) -> None:
        self.query_one(Pane).entitle(line(f"agenttop {__version__}"))
        self.query_one(TextView).show("help", None, _page)
        self.query_one(KeyBar).update(keys.hints("down", "back", "quit", down="scroll"))

    def action_navigate(self, move: str) -> None:
        self.query_one(TextView).navigate(move)

    def action_back(self) -> None:
        self.dismiss()

    action_help = action_back


def _page(width: int) -> Iterator[Block]:
    sections = {
        title: [line((key.shown.ljust(6), "key"), key.help) for key in keys.GROUPS[title]]
        for title in ("Inspect", "Debug", "Explain", "View", "Replay", "Move")
    }
    sections["Status"] = [line(fit(status_word(status), 10), meaning) for status, meaning in _STATUSES.items()]
    sections["Figures"] = [line((word.ljust(6), "strong"), meaning) for word, meaning in _FIGURES.items()]
    for title, entries in sections.items():
        yield heading(title, width)
        yield from _in_columns(entries, width)
        yield Text()
    yield heading("Types", width)
    yield from (line((mark, style), " ", meaning) for mark, (style, meaning) in MARKS.items())


def _in_columns(entries: Sequence[Text], width: int) -> Iterator[Text]:
    """Lay the entries out downwards, in as many columns as fit."""
    height = math.ceil(len(entries) / max(1, width // _COLUMN_WIDTH))
    columns = [entries[start : start + height] for start in range(0, len(entries), height)]
    for row in zip_longest(*columns, fillvalue=Text()):
        yield line(*(fit(entry, min(_COLUMN_WIDTH, width)) for entry in row))
