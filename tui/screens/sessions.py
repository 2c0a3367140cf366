"""The session picker. It opens at once, and fills in figures as they are read."""

from __future__ import annotations

import time
from collections.abc import Mapping

from textual.app import ComposeResult
from textual.binding import Binding
from textual.message import Message
from textual.worker import get_current_worker

from agenttop.library.listing import listings
from agenttop.library.sessions import Library
from agenttop.model.session import Session
from agenttop.text.lines import joined, line
from agenttop.text.session_rows import session_heads
from agenttop.tui import keys
from agenttop.tui.screens.steady import SteadyScreen
from agenttop.widgets.find_bar import FindBar
from agenttop.widgets.key_bar import Hint, KeyBar
from agenttop.widgets.pane import Pane
from agenttop.widgets.sessions_view import SessionsView
from agenttop.world import World

_POST_EVERY = 0.2


class SessionsScreen(SteadyScreen[str | None]):
    """Dismissed with the chosen transcript."""

    BINDINGS = [
        *keys.bindings("down", "up", "page_down", "page_up", "back"),
        Binding(keys.KEYS["next_pane"].keys, "widen", show=False),
        Binding("ctrl+d", "compare", show=False, priority=True),  # The filter would take it to delete a letter.
    ]

    class Read(Message):
        def __init__(self, everywhere: bool, rows: Mapping[str, Session]) -> None:
            super().__init__()
            self.everywhere, self.rows = everywhere, rows

    def __init__(self, world: World, current: str | None) -> None:
        super().__init__()
        self._world = world
        self._current = current
        self._everywhere = False
        self._rows: Mapping[str, Session] | None = None
        self.view, self._find = SessionsView(), FindBar("type to filter by title, project or id")
        self._pane, self._keys = Pane(self.view, id="picker"), KeyBar()

    def compose(self) -> ComposeResult:
        yield from (self._pane, self._find, self._keys)

    def on_mount(self) -> None:
        self._load()

    def _load(self) -> None:
        def read(everywhere: bool = self._everywhere) -> None:
            due, rows = 0.0, {}
            library = Library(self._world)
            if self._current and self._current not in library.project().transcripts():
                library = Library(library.world_of(self._current))
            for rows in listings(library, everywhere):
                if get_current_worker().is_cancelled:
                    return
                if time.monotonic() > due:
                    due = time.monotonic() + _POST_EVERY
                    self.post_message(self.Read(everywhere, dict(rows)))
            self.post_message(self.Read(everywhere, rows))

        self._rows = None
        self._draw()
        self.run_worker(read, thread=True, exclusive=True)

    def on_sessions_screen_read(self, event: Read) -> None:
        if event.everywhere == self._everywhere:
            self._rows = event.rows
            self._draw()

    def _draw(self) -> None:
        rows = self._rows or {}
        self.view.placeholder = [line(("Looking…" if self._rows is None else "No session here.", "muted"))]
        self.view.update(rows, self._find.input.value, self._everywhere, self._world.clock())
        unread = sum(not row.agents for row in rows.values())
        self._find.report(f"{unread} still to read" if unread else f"{len(self.view.rows)} of {len(rows)}")
        scope = "all projects" if self._everywhere else "this project"
        self._pane.entitle(joined(["Sessions", (scope, "note")]), session_heads(self.view.row_width))
        other = Hint("tab", "this project" if self._everywhere else "all projects", "widen")
        compare = [Hint("^d", "compare with the one on show", "compare")] if self._current else []
        self._keys.update([other, *compare, *keys.hints("open", "back")])

    def on_input_changed(self) -> None:
        self._draw()

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def action_navigate(self, move: str) -> None:
        self.view.navigate(move)

    def action_widen(self) -> None:
        self._everywhere = not self._everywhere
        self._load()

    def action_compare(self) -> None:
        from agenttop.tui.screens.diff import DiffScreen

        if not self._current or not self.view.cursor:
            return
        if self.view.cursor == self._current:
            self.notify("This is the session on show. Move to another to compare the two.")
        else:
            self.app.push_screen(DiffScreen(self._world, (self.view.cursor, self._current)))

    def action_open(self) -> None:
        if self.view.cursor:
            self.dismiss(self.view.cursor)

    on_input_submitted = on_tree_view_chosen = action_open

    def action_back(self) -> None:
        self.dismiss(None)
