"""Gives a Unix terminal back as it was found, however the run ends, and ends the run if the terminal goes."""

from __future__ import annotations

import os
import signal
import sys
import termios
import threading
import time
from contextlib import suppress
from typing import IO, Any

from textual.app import App

assert sys.platform != "win32"  # This tells the type checker to skip the rest there.

from agenttop.tui.compat import CompatDriver  # noqa: E402

_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_POLL_SECONDS = 0.5
_GRACE_SECONDS = 5.0
_KILLED_BY_SIGNAL = 128  # Shells add the signal's number to this for the exit code.


class _QuietOutput:
    """Swallows errors of writing. Textual's writer thread dies of one, and the app then blocks on its queue."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()


class TerminalDriver(CompatDriver):
    """A driver that ends the app cleanly on a signal or a lost terminal, and by force if that fails."""

    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        # Textual draws on stderr, even where that leads to a file.
        self.draw_on(_QuietOutput(sys.stderr if os.isatty(2) else sys.stdout))
        self._holds_terminal = False
        self._exit_code: int | None = None
        for number in (signal.SIGTERM, signal.SIGHUP, *_FROM_KEYBOARD):
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._on_signal)
        threading.Thread(target=self._keep_watch, name="terminal", daemon=True).start()

    def _on_signal(self, number: int, _: object) -> None:
        # While a pager or an editor has the terminal, ctrl+c is meant for it.
        if not self.is_lent_out or number not in _FROM_KEYBOARD:
            self._end(_KILLED_BY_SIGNAL + number)

    def _end(self, code: int) -> None:
        if self._exit_code is None:
            self._exit_code = code
            self.exit_app(code)

    def _keep_watch(self) -> None:
        """Watch for the terminal's loss, and force an exit that takes too long.

        No SIGHUP comes from a terminal that is not the controlling one, and Textual reads its end in a loop.
        """
        while self._exit_code is None:
            time.sleep(_POLL_SECONDS)
            if self.input_tty and not os.isatty(self.fileno):
                self._end(_KILLED_BY_SIGNAL + signal.SIGHUP)
        time.sleep(_GRACE_SECONDS)
        # The event loop is held up: by an open editor, or by a terminal that takes no output.
        if self._holds_terminal and self.attrs_before:
            with suppress(termios.error):
                termios.tcsetattr(self.fileno, termios.TCSANOW, self.attrs_before)
        os._exit(self._exit_code)

    def write(self, data: str) -> None:
        if self.can_write:
            super().write(data)

    # A job that is killed while suspended is in the background, where to touch the terminal would stop it again.

    def start_application_mode(self) -> None:
        if self._exit_code is None:
            self._holds_terminal = True
            super().start_application_mode()  # type: ignore[no-untyped-call]

    def disable_input(self) -> None:
        if self._holds_terminal:
            super().disable_input()

    def stop_application_mode(self) -> None:
        if self._holds_terminal:
            super().stop_application_mode()
            self._holds_terminal = False

    def on_input_lost(self) -> None:
        self._end(_KILLED_BY_SIGNAL + signal.SIGHUP)
