"""Finds, reads and writes the state folder's files. To import platformdirs would take a third of a hook's time."""

from __future__ import annotations

import os
import sys
import time
from zlib import crc32

_KEPT_SECONDS = 30 * 86_400  # As long as Claude Code keeps a session.
_REPLACE_TRIES = 50


def state_folder(config: str) -> str | None:
    """Return the state folder, or None if it lies under Claude Code's config folder, where agenttop never writes."""
    folder = _systems_state_folder()
    if _comparable(folder).startswith(_comparable(config)):
        return None
    return folder


def _systems_state_folder() -> str:
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")
        return os.path.join(base, "agenttop", "State")
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser("~/.local/state")
    return os.path.join(base, "agenttop")


def _comparable(folder: str) -> str:
    return os.path.normcase(os.path.realpath(folder)) + os.sep


def stamp_of(path: str) -> list[int]:
    """Return numbers that change when the file or folder does. There are none if it is missing."""
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


def name_for(text: str) -> str:
    """Return a file name that stands for the text, and that cannot lead out of its folder."""
    ascii_end = text[-60:].encode("ascii", "ignore").decode()
    readable = "".join(filter(str.isalnum, ascii_end))
    checksum = crc32(text.encode(errors="surrogatepass"))
    return f"{readable}-{checksum:08x}"


def read(path: str) -> bytes:
    """Return the file's content, which is empty if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def write(path: str, data: bytes) -> None:
    """Replace the file, so that a reader sees all of the data or none. This raises OSError."""
    temporary = f"{path}.{os.getpid()}.new"
    append(temporary, data)
    retries = _REPLACE_TRIES if sys.platform == "win32" else 0
    for _ in range(retries):
        try:
            os.replace(temporary, path)
            return
        except PermissionError:  # Windows replaces no file that another process is reading.
            time.sleep(0.01)
    os.replace(temporary, path)


def append(path: str, data: bytes) -> int:
    """Add to a file that only the user can read, and return its new size. This raises OSError."""
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        # `makedirs` gives its mode only to the last folder.
        os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
        os.makedirs(folder, 0o700, exist_ok=True)
    with open(path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(data)
        return file.tell()


def names_in(folder: str) -> list[str]:
    """Return the names of the folder's files, but not of those that are still being written."""
    try:
        return [name for name in os.listdir(folder) if not name.endswith(".new")]
    except OSError:
        return []


def sweep(folder: str) -> None:
    """Delete the folder's old files. This raises OSError."""
    for entry in os.scandir(folder):
        if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
            os.unlink(entry.path)
