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
from agenttop.tui import keys
from agenttop.tui.screens.steady import SteadyScreen
from agenttop.widgets.board_bars import BoardDetails, BoardHeader
from agenttop.widgets.find_bar import FindBar
from agenttop.widgets.key_bar import Hint, KeyBar
from agenttop.widgets.pane import Pane
from agenttop.widgets.sessions_view import SessionsView
from agenttop.world import World

_FIRST_BOARD_SECONDS = 0.25


class BoardScreen(SteadyScreen[None]):
    AUTO_FOCUS = "Input"
    BINDINGS = [
        *keys.bindings("down", "up", "page_down", "page_up", "back"),
        Binding(keys.KEYS["next_pane"].keys, "widen", show=False),
        # The filter would take these to delete and to copy.
        Binding("ctrl+d", "compare", show=False, priority=True),
        Binding("ctrl+c", "app.quit", show=False, priority=True),
    ]

    class Left(Message):
        """For that session, or with None for the one on show."""

        def __init__(self, transcript: str | None) -> None:
            super().__init__()
            self.transcript = transcript

    class Read(Message):
        def can_replace(self, message: Message) -> bool:
            return isinstance(message, type(self))

    def __init__(self, world: World) -> None:
        super().__init__()
        self._world = world
        self.current: str | None = None  # The session behind the board.
        self.monitor = BoardMonitor(world, self._receive)
        self._latest = self._board = Board()
        self._has_board, self._is_whole = threading.Event(), asyncio.Event()
        self._everywhere = self._stays_on_top = True
        self.view, self._find = SessionsView(), FindBar("type to filter")
        self._header, self._details = BoardHeader(world.zone), BoardDetails(world.home)
        self._pane, self._keys = Pane(self.view, id="board"), KeyBar()

    def start_reading(self) -> None:
        """With the live sessions in hand, the screen is laid out and painted once."""
        self.monitor.start()
        self._has_board.wait(_FIRST_BOARD_SECONDS)
        self._board = self._latest

    def start_afresh(self) -> None:
        """With all projects, no filter, and the cursor on the session that needs the user most."""
        self._everywhere = self._stays_on_top = True
        if self.is_mounted:
            self._find.input.value = ""

    def compose(self) -> ComposeResult:
        yield from (self._header, self._pane, self._details, self._find, self._keys)

    def on_mount(self) -> None:
        self._ticker = self.set_interval(1, self._tick)

    def on_unmount(self) -> None:
        self.monitor.stop()

    def on_screen_resume(self) -> None:
        self._ticker.resume()
        self._draw()
        self._is_whole.clear()
        self.call_after_refresh(self.monitor.show, self.current)
        self.run_worker(self._settle(), exclusive=True)

    def on_screen_suspend(self) -> None:
        self._ticker.pause()
        self.monitor.hide()
        self._is_whole.set()

    async def _settle(self) -> None:
        """While the rows are still coming, the cursor waits on the first. From then on it keeps its row."""
        await self._is_whole.wait()
        self._stays_on_top = False

    def _receive(self, board: Board) -> None:
        """Called on the reader thread. Boards that the screen had no time for are passed over."""
        self._latest = board
        self._has_board.set()
        if self.is_running:
            self.post_message(self.Read())

    def on_board_screen_read(self) -> None:
        before, self._board = self._board, self._latest
        # The session on show rings for itself.
        is_news = _asking(self._board) - _asking(before) - {self.current}
        if is_news and before.is_whole and self._world.options.bell:
            self.app.bell()
        self._draw()
        if (self._board.is_whole and self._board.here is not None) or self._board.failure:
            self._is_whole.set()

    def _draw(self) -> None:
        board, now = self._board, self._world.clock()
        rows = [row for row in board.rows if self._everywhere or row.path in (board.here or ())]
        terms = self._find.input.value.casefold().split()
        shown = [row for row in rows if _matches(row, terms)] if terms else rows
        layout = layout_for(rows, board.windows, self.view.row_width, self._everywhere)
        lack = "No session matches." if rows else "No session here." if board.is_whole else "Looking…"
        self.view.placeholder = [line((lack, "muted"))]
        self.view.update(shown, layout, now)
        if self._stays_on_top:
            self.view.move_to(0)
        self._find.report(f"{board.unread} still to read" if board.unread else f"{len(shown)} of {len(rows)}")
        scope = "all projects" if self._everywhere else "this project"
        self._pane.entitle(joined(["Sessions", (scope, "note")]), board_heads(layout))
        self._header.update(board, rows, now)
        self.on_tree_view_changed()
        self._keys.update(self._hints(bool(terms)), kept=1)

    def _hints(self, is_filtered: bool) -> list[Hint]:
        other = Hint("tab", "this project" if self._everywhere else "all projects", "widen")
        ways = [*keys.hints("back"), other, Hint("^d", "compare", "compare")]
        if not self.current:
            ways = [*keys.hints(*["back"] * is_filtered, back="clear"), other]
        return [*keys.hints("open"), *ways, Hint("^c", "quit", "app.quit")]

    def _tick(self) -> None:
        self.view.tick(now := self._world.clock())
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
        self._stays_on_top = False

    def action_navigate(self, move: str) -> None:
        self._stays_on_top = False
        self.view.navigate(move)

    def action_widen(self) -> None:
        self._everywhere = not self._everywhere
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

    def action_open(self) -> None:
        if self.view.cursor:
            self.post_message(self.Left(self.view.cursor))

    on_input_submitted = on_tree_view_chosen = action_open

    def action_back(self) -> None:
        if self._find.input.value and not self.current:
            self._find.input.value = ""
        else:
            self.post_message(self.Left(None))


def _matches(row: SessionSummary, terms: list[str]) -> bool:
    text = f"{row.title} {row.project} {row.cwd} {row.id} {row.state}".casefold()
    return all(term in text for term in terms)


def _asking(board: Board) -> set[str | None]:
    return {row.path for row in board.rows if row.state == "asking"}
