"""Runs Claude Code's own commands, which make every change under its config folder."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile

from agenttop.claude.plugins import CONFIG_VARIABLE, PROGRAM
from agenttop.claude.values import cause_of

_TIMEOUT_SECONDS = 120
_MOST_CHARS = 400


class ClientError(Exception):
    """The message says which command failed, and what it printed."""


class Client:
    """A client is the `claude` on the PATH. It keeps its own choice of config folder unless one is named."""

    def __init__(self, named_config: str | None) -> None:
        """Raise ClientError if there is none."""
        program = shutil.which(PROGRAM)
        if program is None:
            raise ClientError(f"`{PROGRAM}` is not on the PATH, and only Claude Code can add or remove its plugins")
        self._program = os.path.abspath(program)
        self._environment = dict(os.environ)
        if named_config:
            self._environment[CONFIG_VARIABLE] = named_config

    def run(self, *arguments: str) -> str:
        """Return what the command printed. This raises ClientError."""
        shown = " ".join([PROGRAM, *arguments])
        try:
            # In a project, Claude Code would change that project's settings too.
            with tempfile.TemporaryDirectory() as nowhere:
                done = subprocess.run(
                    [self._program, *arguments],
                    cwd=nowhere,
                    env=self._environment,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=_TIMEOUT_SECONDS,
                )
        except subprocess.TimeoutExpired:
            raise ClientError(f"`{shown}` did not end within {_TIMEOUT_SECONDS} seconds") from None
        except OSError as error:
            raise ClientError(f"`{shown}` cannot start: {cause_of(error)}") from error
        if done.returncode:
            said = " ".join((done.stderr or done.stdout).split())
            raise ClientError(f"`{shown}` failed: {said[-_MOST_CHARS:]}")
        return done.stdout
