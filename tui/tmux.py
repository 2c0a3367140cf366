"""Takes the user to the tmux pane in which a session runs."""

from __future__ import annotations

import asyncio
import os
import re
from contextlib import suppress
from typing import Any

import psutil
from textual.app import App

from agenttop.text.safe import one_line
from agenttop.tui.background import failure_of

_TMUX_SECONDS = 2


async def go_to_pane(app: App[Any], pane: str, pid: int) -> None:
    """Go to the pane of the process with this pid, or say why that cannot be done."""
    if obstacle := await asyncio.to_thread(_switch_to, pane, pid):
        app.notify(one_line(obstacle), severity="warning", markup=False)


def _switch_to(pane: str, pid: int) -> str | None:
    """Return what stood in the way, if anything did."""
    if not re.fullmatch(r"%\d+", pane):
        return "That session is not running in tmux."
    server = os.environ.get("TMUX")  # This is `SOCKET,PID,SESSION`.
    if not server:
        return f"agenttop is not running in tmux. To go there, run: tmux attach -t {pane}"
    its_server = _server_of(pid)
    if its_server and f",{its_server}," not in server:
        # Each server counts its panes from %0, so ours may well have another pane of that name.
        return f"That session is in pane {pane} of another tmux server."
    steps = f"select-window -t {pane} ; select-pane -t {pane} ; switch-client -t {pane}"
    return failure_of(["tmux", *steps.split()], _TMUX_SECONDS)


def _server_of(pid: int) -> int | None:
    """Return the pid of the tmux server that a process runs under, if that can be seen."""
    with suppress(psutil.Error, OverflowError):
        for parent in psutil.Process(pid).parents():
            if parent.name().startswith("tmux"):
                return parent.pid
    return None
