"""The board: every session, live. It opens at once, and fills as they are read."""

from __future__ import annotations

import asyncio
import threading

from textual.app import ComposeResult
from textual.binding import Binding
from textual.message import Message

from agenttop.features.board.monitor import BoardMonitor
from agenttop.features.board.rows import board_heads, layout_for
from agenttop.model.board import Board, SessionSummary
from agenttop.text.lines import joined, line
from agenttop.text.safe import one_line
from agenttop.tui import keys
from agenttop.tui.notifier import Notifier
from agenttop.tui.screens.steady import SteadyScreen
from agenttop.widgets.board_bars import BoardDetails, BoardHeader
from agenttop.widgets.find_bar import FindBar
from agenttop.widgets.key_bar import Hint, KeyBar
from agenttop.widgets.pane import Pane
from agenttop.widgets.sessions_view import SessionsView
from agenttop.world import World

_FIRST_BOARD_SECONDS = 0.25


class BoardScreen(SteadyScreen[None]):
    """Lists the sessions, with a filter that takes whatever the user types."""

    AUTO_FOCUS = "Input"
    BINDINGS = [
        *keys.bindings("down", "up", "page_down", "page_up", "back", "tmux"),
        Binding(keys.KEYS["next_pane"].keys, "widen", show=False),
        # The filter would take these to delete and to copy.
        Binding("ctrl+d", "compare", show=False, priority=True),
        Binding("ctrl+c", "app.quit", show=False, priority=True),
    ]

    class Left(Message):
        """The user leaves the board for this transcript, or with None for the session behind the board."""

        def __init__(self, transcript: str | None) -> None:
            super().__init__()
            self.transcript = transcript

    class Read(Message):
        """The reader thread has a new board. A later message replaces one that is still queued."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, type(self))

    def __init__(self, world: World, notifier: Notifier) -> None:
        super().__init__()
        self._world = world
        self._notifier = notifier
        self._watching_since: float | None = world.clock()  # It is None while the board is hidden.
        self.current: str | None = None  # The session behind the board.
        self.monitor = BoardMonitor(world, self._receive)
        self._board = Board()  # The one on show.
        self._latest = self._board  # The one that the reader thread made last.
        self._has_warned = False
        self._has_board = threading.Event()
        self._all_read = asyncio.Event()
        self._shows_all_projects = True
        self._holds_first_row = True  # Whether the cursor waits on the first row.

        self.view = SessionsView()
        self._find_bar = FindBar("type to filter")
        self._header = BoardHeader(world.zone)
        self._details = BoardDetails(world.home)
        self._pane = Pane(self.view, id="board")
        self._key_bar = KeyBar()

    def start_reading(self) -> None:
        """Start the reader and wait briefly for the live sessions, so that the screen is painted only once."""
        self.monitor.start()
        self._has_board.wait(_FIRST_BOARD_SECONDS)
        self._board = self._latest

    def start_afresh(self) -> None:
        """Go back to all projects, no filter, and the cursor on the session that needs the user most."""
        self._shows_all_projects = True
        self._holds_first_row = True
        if self.is_mounted:
            self._find_bar.input.value = ""

    def compose(self) -> ComposeResult:
        yield from (self._header, self._pane, self._details, self._find_bar, self._key_bar)

    def on_mount(self) -> None:
        self._ticker = self.set_interval(1, self._tick)

    def on_unmount(self) -> None:
        self.monitor.stop()

    def on_screen_resume(self) -> None:
        if self._watching_since is None:
            self._watching_since = self._world.clock()
        self._ticker.resume()
        self._draw()
        self._all_read.clear()
        self.call_after_refresh(self.monitor.show, self.current)
        self.run_worker(self._settle(), exclusive=True)

    def on_screen_suspend(self) -> None:
        self._watching_since = None
        self._ticker.pause()
        self.monitor.hide()
        self._all_read.set()

    async def _settle(self) -> None:
        """While the rows are still coming, the cursor waits on the first. From then on it keeps its row."""
        await self._all_read.wait()
        self._holds_first_row = False

    def _receive(self, board: Board) -> None:
        """Take a board from the reader thread. Boards that the screen had no time for are passed over."""
        self._latest = board
        self._has_board.set()
        if self.is_running:
            self.post_message(self.Read())

    def on_board_screen_read(self) -> None:
        self._board = self._latest
        if self._watching_since is not None:
            self._notifier.tell(self._board.events, self._watching_since)
        self._warn_of_history_fault()
        self._draw()
        if (self._board.is_whole and self._board.here is not None) or self._board.failure:
            self._all_read.set()

    def _warn_of_history_fault(self) -> None:
        if self._board.history_fault and not self._has_warned:
            self._has_warned = True
            warning = f"Only the transcripts on disk are counted, because {self._board.history_fault}."
            self.notify(one_line(warning), severity="warning", timeout=30, markup=False)

    def _draw(self) -> None:
        board = self._board
        now = self._world.clock()
        rows = self._rows_in_scope()
        terms = self._find_bar.input.value.casefold().split()
        shown = [row for row in rows if _matches(row, terms)] if terms else rows
        layout = layout_for(rows, board.windows, self.view.row_width, self._shows_all_projects)
        self.view.placeholder = [line((_why_empty(board, rows), "muted"))]
        self.view.update(shown, layout, now)
        if self._holds_first_row:
            self.view.move_to(0)
        self._find_bar.report(f"{board.unread} still to read" if board.unread else f"{len(shown)} of {len(rows)}")
        scope = "all projects" if self._shows_all_projects else "this project"
        self._pane.entitle(joined(["Sessions", (scope, "note")]), board_heads(layout))
        self._header.update(board, rows, now, self._shows_all_projects)
        self.on_tree_view_changed()
        self._key_bar.update(self._hints(bool(terms)), kept=1)

    def _rows_in_scope(self) -> list[SessionSummary]:
        if self._shows_all_projects:
            return list(self._board.rows)
        in_project = self._board.here or ()
        return [row for row in self._board.rows if row.path in in_project]

    def _hints(self, is_filtered: bool) -> list[Hint]:
        hints = keys.hints("open")
        if self.current:
            hints += keys.hints("back")
        elif is_filtered:
            hints += keys.hints("back", back="clear")
        if any(row.pane for row in self._board.rows):
            hints += keys.hints("tmux")
        hints.append(Hint("tab", "this project" if self._shows_all_projects else "all projects", "widen"))
        if self.current:
            hints.append(Hint("^d", "compare", "compare"))
        hints.append(Hint("^c", "quit", "app.quit"))
        return hints

    def _tick(self) -> None:
        now = self._world.clock()
        self.view.tick(now)
        self._header.tick(now)
        self.on_tree_view_changed()

    def on_tree_view_changed(self) -> None:
        self._details.update(self.view.chosen, self._board.windows, self._world.clock())

    def on_tree_view_resized(self) -> None:
        self._draw()

    def on_input_changed(self) -> None:
        self._draw()
        self.view.move_to(0)

    def on_mouse_down(self) -> None:
        self._holds_first_row = False

    def action_navigate(self, move: str) -> None:
        self._holds_first_row = False
        self.view.navigate(move)

    def action_widen(self) -> None:
        self._shows_all_projects = not self._shows_all_projects
        self._draw()

    def action_compare(self) -> None:
        from agenttop.tui.screens.diff import DiffScreen

        if not self.view.cursor:
            return
        if not self.current:
            self.notify("Open a session first, then come back to compare another with it.")
        elif self.view.cursor == self.current:
            self.notify("This is the session on show. Move to another to compare the two.")
        else:
            self.app.push_screen(DiffScreen(self._world, (self.view.cursor, self.current)))

    async def action_tmux(self) -> None:
        from agenttop.tui.tmux import go_to_pane

        if row := self.view.chosen:
            await go_to_pane(self.app, row.pane, row.pid)

    def action_open(self) -> None:
        if self.view.cursor:
            self.post_message(self.Left(self.view.cursor))

    on_input_submitted = on_tree_view_chosen = action_open

    def action_back(self) -> None:
        if self._find_bar.input.value and not self.current:
            self._find_bar.input.value = ""
        else:
            self.post_message(self.Left(None))


def _why_empty(board: Board, rows_in_scope: list[SessionSummary]) -> str:
    if rows_in_scope:
        return "No session matches."
    if board.is_whole:
        return "No session here."
    return "Looking…"


def _matches(row: SessionSummary, terms: list[str]) -> bool:
    text = f"{row.title} {row.project} {row.cwd} {row.id} {row.state}".casefold()
    return all(term in text for term in terms)
