"""Decides how `/top` opens the screen: in a split, else in the whole terminal, else by printing the command."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator

from agenttop.control.hook_event import HookEvent
from agenttop.control.install.settings_file import program
from agenttop.control.plugin.relay import Answer

_SIDE_BY_SIDE_COLUMNS = 161  # Each half then has 80, beside the border.
# A split gets its multiplexer's environment, in which agenttop's folders could lie elsewhere.
_FOLDER_VARIABLES = ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")


def on_top(event: HookEvent) -> Answer:
    """Return the programs to try in turn, and what to print if none works."""
    arguments = ["--config-dir", event.claude_dir, "--project", event.project]
    if os.path.exists(event.transcript):  # There is none before the first prompt.
        arguments.insert(0, event.session)
    screen = [*program(), *arguments]
    columns = event.fields.get("columns")
    is_wide = isinstance(columns, int) and columns >= _SIDE_BY_SIDE_COLUMNS
    attempts: list[Answer] = [{"argv": [*split, *_with_our_folders(screen)]} for split in _splits(is_wide)]
    attempts.append({"argv": screen, "options": {"terminal": True}})
    return {"attempts": attempts, "otherwise": f"In another terminal, run: {_typed(['agenttop', *arguments])}"}


def _splits(is_wide: bool) -> Iterator[list[str]]:
    """Yield the start of a command that opens a split, for each multiplexer that Claude Code runs under."""
    if os.environ.get("TMUX") and (pane := os.environ.get("TMUX_PANE")):
        yield ["tmux", "split-window", "-h" if is_wide else "-v", "-t", pane, "--"]
    if os.environ.get("ZELLIJ"):
        yield ["zellij", "run", "--close-on-exit", "--direction", "right" if is_wide else "down", "--"]
    if os.environ.get("WEZTERM_PANE"):
        yield ["wezterm", "cli", "split-pane", "--right" if is_wide else "--bottom", "--"]


def _with_our_folders(command: list[str]) -> list[str]:
    settings = [f"{name}={os.environ[name]}" for name in _FOLDER_VARIABLES if name in os.environ]
    if not settings or os.name == "nt":
        return command
    return ["env", *settings, *command]


def _typed(command: list[str]) -> str:
    if os.name == "nt":
        from subprocess import list2cmdline

        return list2cmdline(command)
    return shlex.join(command)
