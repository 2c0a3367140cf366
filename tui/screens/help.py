"""The help opens on the keys and marks that matter now, and has the rest on a second page."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest

from textual.app import ComposeResult

from agenttop import __version__
from agenttop.text.lines import fit, line
from agenttop.text.styled import Text
from agenttop.tui import keys
from agenttop.tui.hints import main_key_ids
from agenttop.tui.legend import every_mark
from agenttop.tui.screens.steady import SteadyScreen
from agenttop.widgets.key_bar import KeyBar
from agenttop.widgets.pages.blocks import Block, heading
from agenttop.widgets.pane import Pane
from agenttop.widgets.text_view import TextView
from agenttop.widgets.view_state import ViewState

_COLUMN_WIDTH = 37
_PLACES = {
    "agents": "the agents",
    "types": "the types",
    "text": "the inspector",
    "activity": "the activity",
    "find": "a search",
    "report": "this report",
    "feed": "the latest steps",
}

_Sections = Mapping[str, Sequence[Text]]  # The entries under each title.


class HelpScreen(SteadyScreen[None]):
    """Shows one page of the help as a text that scrolls. `?` turns to the second, and then closes it."""

    BINDINGS = keys.bindings(*(key.id for key in keys.GROUPS["Move"]), "back", "help", "quit")

    def __init__(self) -> None:
        super().__init__()
        self._first_page: _Sections = {}
        self._second_page: _Sections = {}
        self._shows_all = False

    def explain(self, state: ViewState, marks: Sequence[Text]) -> None:
        """Turn to the first page, for a main screen that is in this state and shows these marks."""
        self._first_page = {
            f"Keys in {_PLACES[state.focus]}": _key_lines(keys.KEYS[name] for name in main_key_ids(state)),
            "Marks on the screen": marks,
        }
        self._second_page = _everything(in_replay=state.replay_at is not None)
        self._shows_all = False
        if self.is_mounted:
            self._show_page()

    def compose(self) -> ComposeResult:
        yield Pane(TextView(), id="help")
        yield KeyBar()

    def on_mount(self) -> None:
        self.query_one(Pane).entitle(line(f"agenttop {__version__}"))
        self._show_page()

    def _show_page(self) -> None:
        if self._shows_all:
            sections = self._second_page
            hints = keys.hints("down", "back", "quit", down="scroll")
        else:
            sections = self._first_page
            hints = keys.hints("help", "down", "back", "quit", help="all keys and marks", down="scroll")
        self.query_one(TextView).show(sections, None, partial(_page, sections))
        self.query_one(KeyBar).update(hints)

    def action_navigate(self, move: str) -> None:
        self.query_one(TextView).navigate(move)

    def action_back(self) -> None:
        self.dismiss()

    def action_help(self) -> None:
        if self._shows_all:
            self.dismiss()
        else:
            self._shows_all = True
            self._show_page()


def _everything(in_replay: bool) -> _Sections:
    sections = {}
    for title in ("Inspect", "Debug", "Explain", "View", "Replay", "Move"):
        sections[title] = _key_lines(key for key in keys.GROUPS[title] if keys.exists(key.action, in_replay))
    sections["Marks"] = every_mark()
    return sections


def _key_lines(shown: Iterable[keys.Key]) -> list[Text]:
    return [line((key.shown.ljust(6), "key"), key.help) for key in shown]


def _page(sections: _Sections, width: int) -> Iterator[Block]:
    for title, entries in sections.items():
        if not entries:
            continue
        yield heading(title, width)
        # An entry that a column would cut gets a line of its own, which wraps.
        room = min(_COLUMN_WIDTH, width)
        yield from _in_columns([entry for entry in entries if entry.cell_len < room], width)
        yield from (entry for entry in entries if entry.cell_len >= room)
        yield Text()


def _in_columns(entries: Sequence[Text], width: int) -> Iterator[Text]:
    """Lay the entries out downwards, in as many columns as fit."""
    height = max(1, math.ceil(len(entries) / max(1, width // _COLUMN_WIDTH)))
    columns = [entries[start : start + height] for start in range(0, len(entries), height)]
    for row in zip_longest(*columns, fillvalue=Text()):
        yield line(*(fit(entry, min(_COLUMN_WIDTH, width)) for entry in row))
