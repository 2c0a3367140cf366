"""This module tells whether Claude Code writes a session to disk.

With `--no-session-persistence` or `CLAUDE_CODE_SKIP_PROMPT_HISTORY` it does not, but its hooks still get a transcript's
path. A session that is resumed in that way has a transcript, which no longer grows.
"""

from __future__ import annotations

import os
import time

from agenttop.claude.layout import agent_of, is_transcript, subagent_files, subagents_folder

# Claude Code writes its rows about a tenth of a second late, so a session's first hook can run before any is on disk.
_PATIENCE_SECONDS = 5.0
_POLL_SECONDS = 0.02


def is_being_written(transcript: str, agent: str, size_at_prompt: int) -> bool:
    """Wait briefly for a sign that the turn in which `agent` makes a call is on disk.

    `agent` is empty for the main conversation. `size_at_prompt` is the transcript's size when that turn began, or 0.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (_has_changed(transcript, size_at_prompt) or _has_own_file(transcript, agent)):
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _has_changed(transcript: str, size_before: int) -> bool:
    try:
        with open(transcript, "rb") as file:  # One that we may not read tells us no more than none.
            return file.seek(0, os.SEEK_END) not in (0, size_before)
    except OSError:
        return False


def _has_own_file(transcript: str, agent: str) -> bool:
    """A skill that the user forks with a command can run before the main transcript says so."""
    if not agent:
        return False
    files = subagent_files(subagents_folder(transcript))
    return any(is_transcript(path) and agent_of(path) == agent for path in files)
