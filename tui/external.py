"""Hands text to the user's editor, pager or clipboard."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from textual.app import App, SuspendNotSupported

from agenttop.text import words
from agenttop.text.safe import one_line
from agenttop.tui.windows_command import windows_command

_WINDOWS = os.name == "nt"
_DEFAULT_EDITOR = "notepad" if _WINDOWS else "vi"
_DEFAULT_PAGER = "more.com" if _WINDOWS else "less -+F"
# The terminal is sent a third more than this, and tmux drops a sequence of over a megabyte in silence.
_MOST_COPIED_KB = 750


def editor_command(editor: str, path: str, line: int) -> list[str]:
    """Return the command that opens a file at a line, in this editor's own syntax."""
    command = _split(editor)
    name = PurePath(command[0]).stem.lower()
    if name in ("code", "code-insiders", "codium", "cursor", "windsurf"):
        return [*command, "--goto", f"{path}:{line}"]
    if name in ("subl", "zed", "hx"):
        return [*command, f"{path}:{line}"]
    if name in ("notepad", "open"):
        return [*command, path]
    return [*command, f"+{line}", path]


def edit(app: App[Any], path: str, line: int) -> None:
    editor = _first_set("VISUAL", "EDITOR") or _DEFAULT_EDITOR
    _run(app, "EDITOR", lambda: editor_command(editor, path, line), None)


def page(app: App[Any], text: str) -> None:
    """Show text in the pager. It goes through a pipe, so that no copy of a transcript is left on disk."""
    pager = _first_set("PAGER") or _DEFAULT_PAGER
    _run(app, "PAGER", lambda: _split(pager), f"{text}\n".encode())


def copy(app: App[Any], text: str) -> None:
    if len(text.encode()) > _MOST_COPIED_KB * 1000:
        refusal = f"Nothing was copied: the text is over {_MOST_COPIED_KB} KB. Press e to open it instead."
        app.notify(refusal, severity="warning")
        return
    app.copy_to_clipboard(text)
    app.notify(f"Sent {words.plural(len(text), 'character')} to the terminal's clipboard.", timeout=2)


def copy_line(app: App[Any], text: str) -> None:
    """Copy one line and show it too, for a terminal that passes nothing on to the clipboard."""
    text = one_line(text)
    app.copy_to_clipboard(text)
    app.notify(f"Copied: {text}", timeout=4, markup=False)


def _first_set(*variables: str) -> str:
    """Return the first of these environment variables that is not blank."""
    for name in variables:
        if value := os.environ.get(name, "").strip():
            return value
    return ""


def _split(command: str) -> list[str]:
    return [word.strip('"') for word in shlex.split(command, posix=not _WINDOWS)]


def _run(app: App[Any], variable: str, command: Callable[[], list[str]], stdin: bytes | None) -> None:
    """Lend the terminal to a program. `command` is called in here, so that a bad quote in it is reported."""
    failure: Exception | None = None
    try:
        with app.suspend():
            try:  # An exception that left the block would leave the terminal suspended.
                subprocess.run(windows_command(command()) if _WINDOWS else command(), input=stdin, check=False)
            except (OSError, ValueError) as error:
                failure = error
    except SuspendNotSupported as error:
        failure = error
    if failure:
        app.notify(one_line(f"Cannot start ${variable}: {failure}"), severity="error", markup=False)
