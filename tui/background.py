"""Runs a program out of sight, where it can neither read the user's keys nor write over the screen."""

from __future__ import annotations

import os
import subprocess
import tempfile

from agenttop.tui.windows_command import windows_command

_MOST_COMPLAINT_BYTES = 200


def failure_of(command: list[str], seconds: float) -> str | None:
    """Run the command for that long at most, with no shell. Return what went wrong, or None if nothing did."""
    program = os.path.basename(command[0])
    try:
        # A pipe would stay open for as long as any child that the program leaves behind.
        with tempfile.TemporaryFile() as errors:
            result = subprocess.run(
                windows_command(command) if os.name == "nt" else command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                timeout=seconds,
                start_new_session=True,
                check=False,
            )
            errors.seek(0)
            complaint = errors.read(_MOST_COMPLAINT_BYTES).decode(errors="replace")
    except subprocess.TimeoutExpired:
        return f"{program} took over {seconds:g} seconds, and was ended."
    except OSError as error:
        return f"{program} cannot be started: {error.strerror}."
    except ValueError as error:
        return f"{program} cannot be started: {error}."
    if result.returncode:
        return f"{program} exited with {result.returncode}. {complaint}".strip()
    return None
