"""Keeps a transcript's size as of the user's latest prompt, so that the guard can tell later whether it has grown."""

from __future__ import annotations

import os

from agenttop.control.state.folder import name_for, read, write


def note_size(state: str, transcript: str, prompt_id: str) -> None:
    """Keep the transcript's present size. Raises OSError, also if there is no transcript yet."""
    write(_path(state, transcript), f"{prompt_id} {os.path.getsize(transcript)}".encode(errors="replace"))


def size_at(state: str, transcript: str, prompt_id: str) -> int:
    """Return the transcript's size when that prompt was submitted, or 0 if it was not noted."""
    noted_id, _, size = read(_path(state, transcript)).decode(errors="replace").rpartition(" ")
    return int(size) if noted_id == prompt_id and size.isdecimal() else 0


def _path(state: str, transcript: str) -> str:
    return os.path.join(state, "sessions", f"{name_for(transcript)}.prompt")
