"""The app: themes, the command palette, and the way between the board and the main screen."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import events
from textual.actions import ActionParseResult
from textual.app import SystemCommand
from textual.binding import Binding
from textual.dom import DOMNode
from textual.driver import Driver
from textual.message import Message
from textual.screen import Screen
from textual.widget import AwaitMount

from agenttop.text.safe import one_line
from agenttop.themes.textual_themes import STYLESHEET, THEMES
from agenttop.tui import keys
from agenttop.tui.compat import CompatApp
from agenttop.tui.input_queue import InputQueue
from agenttop.tui.notifier import Notifier
from agenttop.tui.preferences import load_theme, save_theme
from agenttop.tui.screens.steady import SteadyPalette
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.live.frame import Frame
    from agenttop.tui.screens.board import BoardScreen
    from agenttop.tui.screens.main import MainScreen

_FIRST_FRAME_SECONDS = 0.25


class AgentTop(CompatApp):
    """Owns the main screen and the board, and passes the reader thread's frames to the main screen."""

    TITLE = "agenttop"
    CSS_PATH = STYLESHEET
    ALLOW_SELECT = False  # Textual raises when a selection starts on a toast that is going.
    BINDINGS = [
        Binding("ctrl+z", "suspend_process", show=False),
        # Textual's own ctrl+p overtakes the keys that were typed before it.
        Binding("ctrl+p", "command_palette", show=False),
        # This is for a key that was on its way while another screen came on top.
        Binding("ctrl+c", "quit", show=False),
    ]

    class FrameReady(Message):
        """A frame has come. The message lacks it, or a queue of them would fill memory while an editor is open."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, type(self))

    def __init__(self, world: World, preferences: Path, transcript: str | None = None, on_board: bool = False) -> None:
        super().__init__()
        self._preferences = preferences
        self._may_run_command = False
        self._latest_frame: Frame | None = None
        self._has_frame = threading.Event()
        self._world = world
        self._notifier = Notifier(self, world)
        self._input = InputQueue(self, self._deliver, self._is_reading)
        # Each screen is imported and made when it is first wanted, and then kept.
        self.main: MainScreen | None = None
        self.board: BoardScreen | None = None
        self._first_screen = self._make_board() if on_board else self._make_main(transcript)
        self._set_up_themes()

    def _set_up_themes(self) -> None:
        """Replace Textual's themes with ours, and choose the one that the user chose last."""
        built_in = list(self.available_themes)
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = load_theme(self._preferences)
        for name in built_in:
            self.unregister_theme(name)
        self.stylesheet.set_variables(self.get_css_variables())
        self._styled_theme = self.theme

    def refresh_css(self, animate: bool = True) -> None:
        """Restyle only for a new theme. Setting the first theme asks too, which would parse all CSS twice."""
        if self.theme != self._styled_theme:
            self._styled_theme = self.theme
            super().refresh_css(animate)

    def get_driver_class(self) -> type[Driver]:
        if sys.platform != "win32":
            from agenttop.tui.terminal import TerminalDriver

            return TerminalDriver
        return super().get_driver_class()

    def get_default_screen(self) -> Screen[None]:
        return self._first_screen

    def _make_main(self, transcript: str | None) -> MainScreen:
        from agenttop.live.monitor import Monitor
        from agenttop.tui.screens.main import MainScreen

        self.monitor = Monitor(self._world, transcript, self._receive)
        self.main = MainScreen(self._world, self.monitor, self._notifier, pinned=transcript is not None)
        return self.main

    def _make_board(self) -> BoardScreen:
        from agenttop.tui.screens.board import BoardScreen

        self.board = BoardScreen(self._world, self._notifier)
        return self.board

    def on_load(self) -> None:
        if self.board:
            self.board.start_reading()
        else:
            self._start_reading()

    def _start_reading(self) -> None:
        """Start the reader and wait briefly for its first frame, so that the screen is painted only once."""
        self.monitor.start()
        self._has_frame.wait(_FIRST_FRAME_SECONDS)
        self.on_agent_top_frame_ready()

    def on_ready(self) -> None:
        if self.main:
            self.call_after_refresh(self.monitor.go_on)
        # After ctrl+z and fg the terminal is blank, and we repaint only what changes.
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))

    def on_unmount(self) -> None:
        self._notifier.restore_title()
        if self.main:
            self.monitor.stop()

    async def on_event(self, event: events.Event) -> None:
        """All input passes here. It passes again, as forwarded, if no widget has taken it."""
        if isinstance(event, events.Key | events.MouseDown | events.AppFocus):
            self._notifier.restore_title()
        if isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded:
            await self._input.put(event)
        else:
            await self._deliver(event)

    async def _deliver(self, event: events.Event) -> None:
        """Hand an event to Textual. Input goes on only to a screen that has its widgets."""
        if isinstance(event, events.InputEvent):
            if self.is_closing:
                return
            if not self.screen.is_mounted:
                await AwaitMount(self.screen, [self.screen])
        await super().on_event(event)

    def _is_reading(self) -> bool:
        return self.main is not None and not self.monitor.is_idle()

    def _receive(self, frame: Frame) -> None:
        """Take a frame from the reader thread. Frames that the screen had no time for are passed over."""
        self._latest_frame = frame
        self._has_frame.set()
        self.post_message(self.FrameReady())

    def on_agent_top_frame_ready(self) -> None:
        if self.main and self._latest_frame is not None:
            self.main.feed.show(self._latest_frame)

    async def run_action(
        self,
        action: str | ActionParseResult,
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        """A click or a command can still wait in a widget's own queue when the app closes."""
        if self.is_closing:
            return False
        return await super().run_action(action, default_namespace, namespaces)

    def action_board(self, afresh: bool) -> None:
        """Go to the board, either afresh or as the user left it."""
        if self.main is None or self.screen is not self.main:
            return
        board = self.board
        if board is None:
            board = self._make_board()
            self.install_screen(board, "board")
            board.start_reading()
        if afresh:
            board.start_afresh()
        session = self.main.state.session
        board.current = session.path if session else None
        self._go_to(board)

    def on_board_screen_left(self, event: BoardScreen.Left) -> None:
        if self.screen is not self.board:
            return
        if event.transcript:
            self._open_from_board(event.transcript)
        if self.main:
            self._go_to(self.main)
        else:
            self.exit()

    def _open_from_board(self, transcript: str) -> None:
        main = self.main
        if main:
            main.feed.open(transcript, pinned=True)
        else:
            main = self._make_main(transcript)
            self.install_screen(main, "main")
            self._start_reading()
            self.call_after_refresh(self.monitor.go_on)
        main.change(from_board=True)

    def _go_to(self, screen: Screen[None]) -> None:
        """The screen that the app started on stays at the bottom of the stack, and the other goes on top."""
        if screen is self._first_screen:
            self.pop_screen()
        else:
            self.push_screen(screen)

    def action_next_theme(self) -> None:
        names = [theme.name for theme in THEMES]
        next_index = (names.index(self.theme) + 1) % len(names)
        self._choose_theme(names[next_index])

    def _choose_theme(self, name: str) -> None:
        self.theme = name
        try:
            save_theme(self._preferences, name)
        except OSError as error:
            self.notify(one_line(f"The theme cannot be remembered: {error}"), severity="warning", markup=False)

    def action_command_palette(self) -> None:
        if not isinstance(self.screen, SteadyPalette):
            self._may_run_command = True
            self.push_screen(SteadyPalette())  # With no id, since the last one may still be closing.

    def _run_once(self, command: Callable[[], object]) -> None:
        """Run only the first command of a palette, which asks again for each enter that it had queued."""
        if self._may_run_command:
            self._may_run_command = False
            self.call_next(command)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """Offer the main screen's keys, but for those that move, and the themes."""
        if self.main and screen is self.main:
            in_replay = self.main.state.replay_at is not None
            for group in keys.GROUPS.keys() - {"Move"}:
                for key in keys.GROUPS[group]:
                    if key.id != "palette" and keys.exists(key.action, in_replay):
                        run = partial(screen.run_action, key.action)
                        yield self._command(f"{group}: {key.help}", f"key: {key.shown}", run)
        for theme in THEMES:
            yield self._command(f"Theme: {theme.name}", "", partial(self._choose_theme, theme.name))

    def _command(self, title: str, detail: str, run: Callable[[], object]) -> SystemCommand:
        return SystemCommand(title, detail, partial(self._run_once, run))
