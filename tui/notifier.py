"""Calls the user back: through the terminal's bell, notification and title, and through their `notify` command."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable

from agenttop.model.event import Event
from agenttop.text import words
from agenttop.text.safe import one_line
from agenttop.tui.compat import CompatApp
from agenttop.world import World

_MOST_CHARACTERS = 200
_COMMAND_SECONDS = 10
_PUSH_TITLE = "\x1b[22;2t"
_POP_TITLE = "\x1b[23;2t"


class Notifier:
    """Tells each event once, whether the main screen or the board comes across it first."""

    def __init__(self, app: CompatApp, world: World) -> None:
        self._app = app
        self._rings = world.options.bell
        self._command = () if world.is_demo else world.options.notify
        self._seen: set[tuple[str | float, ...]] = set()
        self._has_set_title = False
        self._first_failure = threading.Lock()  # The command that fails first takes it, and never gives it back.

    def tell(self, events: Iterable[Event], since: float) -> None:
        """Tell the events that are new. Those from before `since`, when the caller began to watch, are never told."""
        for event in events:
            if event.key not in self._seen and event.at >= since:
                self._announce(event)
            self._seen.add(event.key)

    def restore_title(self) -> None:
        """Give the terminal its own title back, since the user has returned or is leaving."""
        if self._has_set_title:
            self._has_set_title = False
            self._app.write_to_terminal(_POP_TITLE)

    def _announce(self, event: Event) -> None:
        project = words.folder_name(event.folder)
        title = _plain(f"agenttop: {project}")
        message = _plain(event.message)
        self._show_in_title(f"{title} · {message}")
        if self._rings:
            self._app.bell()
            self._app.write_to_terminal(_notification(f"{title} · {message}"))
        if self._command:
            threading.Thread(target=self._run_command, args=(title, message), name="notify", daemon=True).start()

    def _show_in_title(self, text: str) -> None:
        if not self._has_set_title:
            self._has_set_title = True
            self._app.write_to_terminal(_PUSH_TITLE)
        self._app.write_to_terminal(f"\x1b]2;{text}\x1b\\")

    def _run_command(self, title: str, message: str) -> None:
        from agenttop.tui.background import failure_of  # It is kept off the first frame.

        program, *arguments = self._command
        failure = failure_of([os.path.expanduser(program), *arguments, title, message], _COMMAND_SECONDS)
        if failure and self._first_failure.acquire(blocking=False):
            report = one_line(f"The notify command in config.toml failed: {failure}")
            self._app.notify(report, severity="error", timeout=30, markup=False)


def _plain(text: str) -> str:
    """Return the text as one short line with no control characters, which could end an escape sequence."""
    text = one_line(text).rstrip(": ")
    if len(text) > _MOST_CHARACTERS:
        return f"{text[:_MOST_CHARACTERS]}…"
    return text


def _notification(text: str) -> str:
    """Return OSC 9. tmux drops that, unless it is wrapped to be passed on."""
    sequence = f"\x1b]9;{text}\x1b\\"
    if os.environ.get("TMUX"):
        escaped = sequence.replace("\x1b", "\x1b\x1b")
        return f"\x1bPtmux;{escaped}\x1b\\"
    return sequence
