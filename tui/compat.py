"""Every private name of Textual that agenttop uses, each behind a public one.

Any release of Textual may drop these names. `tests/tui/test_compat.py` fails if one is gone,
or if another file uses one.
"""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.command import CommandPalette
from textual.message_pump import MessagePump

if TYPE_CHECKING:
    from rich.traceback import Traceback


def _crash_report() -> Traceback:
    """Return the current exception's traceback, less the local variables, which hold transcript text."""
    from rich.traceback import Traceback

    return Traceback(show_locals=False)


class CompatApp(App[None]):
    """An app that knows when it is closing, and prints no transcript text when it crashes."""

    @property
    def is_closing(self) -> bool:
        """Once this holds, Textual mounts no more widgets and removes those that there are."""
        return self._exit or not self.is_running

    @property
    def has_messages_waiting(self) -> bool:
        """Whether the app, a screen or a widget has a message or a callback that it has not begun to handle."""
        pumps: list[MessagePump] = [self]
        for screen in self.screen_stack:
            pumps += screen.walk_children(with_self=True)
        return any(pump.message_queue_size or pump._pending_message or pump._next_callbacks for pump in pumps)

    def write_to_terminal(self, sequence: str) -> None:
        """Send an escape sequence, in turn with what Textual draws."""
        if self._driver is not None:
            self._driver.write(sequence)

    def _fatal_error(self) -> None:
        # Textual's own report prints local variables, and it has no switch for that.
        self.panic(_crash_report())


class CompatPalette(CommandPalette):
    """A command palette that survives a page key in a list that Textual has not laid out yet."""

    def _action_command_list(self, action: str) -> None:
        with suppress(KeyError):
            super()._action_command_list(action)


if sys.platform != "win32":  # The Unix driver imports termios.
    from textual.drivers.linux_driver import LinuxDriver

    class CompatDriver(LinuxDriver):
        """Textual's Unix driver, with public names for what `terminal.py` needs of it."""

        @property
        def is_lent_out(self) -> bool:
            """Whether a pager or an editor has the terminal."""
            return not self._auto_restart

        @property
        def can_write(self) -> bool:
            """Whether the thread that writes to the terminal is alive."""
            return self._writer_thread is not None and self._writer_thread.is_alive()

        def draw_on(self, output: Any) -> None:
            """Send all drawing to an object that has `write` and `flush`."""
            self._file = output

        def exit_app(self, code: int) -> None:
            """Ask the app to exit. Any thread or signal handler may call this."""
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(lambda: self._app.exit(return_code=code))

        def on_input_lost(self) -> None:
            """Called on the input thread when the terminal cannot be read. Subclasses override it."""

        def _run_input_thread(self) -> None:
            try:
                self.run_input_thread()
            except OSError:
                self.on_input_lost()
            except Exception:
                self._app.call_later(self._app.panic, _crash_report())
