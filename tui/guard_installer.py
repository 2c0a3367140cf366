"""Installs the guard for the screen."""

from __future__ import annotations

import subprocess

from agenttop.control.install.settings_file import program
from agenttop.sessions.repository import SessionRepository
from agenttop.world import World


def install_guard(world: World, transcript: str) -> str | None:
    """Install a guard with no limit where the session was started. Return the cause if that fails.

    It runs the command itself, so that the screen has all of its checks and none of its printing.
    """
    folder = SessionRepository(world).world_of(transcript).folder
    command = [*program(), "guard", "install", "--config-dir", str(world.claude_dir)]
    try:
        result = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False
        )
    except OSError as error:
        return str(error)
    if result.returncode == 0:
        return None
    return result.stderr.strip().rpartition("\n")[2].removeprefix("agenttop: ") or "the installer was ended"
