"""Where the files lie, and how they are written. To import platformdirs would take a third of a hook's time."""

from __future__ import annotations

import os
import sys
import time
from zlib import crc32

_KEPT_SECONDS = 30 * 86_400  # As long as Claude Code keeps a session.
_REPLACE_TRIES = 50


def state_folder(config: str) -> str | None:
    """None if it lies under Claude Code's config folder, where agenttop never writes."""
    if sys.platform == "win32":
        folder = os.path.join(
            os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local"), "agenttop", "State"
        )
    else:
        chosen = os.environ.get("XDG_STATE_HOME", "")
        folder = os.path.join(chosen if os.path.isabs(chosen) else os.path.expanduser("~/.local/state"), "agenttop")
    inner, outer = (os.path.normcase(os.path.realpath(each)) + os.sep for each in (folder, config))
    return None if inner.startswith(outer) else folder


def stamp_of(path: str) -> list[int]:
    """Changes when the file or folder does."""
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


def name_for(text: str) -> str:
    """A file's name that no text can lead out of its folder."""
    plain = "".join([each for each in text[-60:] if each.isascii() and each.isalnum()])
    return f"{plain}-{crc32(text.encode(errors='surrogatepass')):08x}"


def read(path: str) -> bytes:
    """Empty if there is no such file."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def write(path: str, data: bytes) -> None:
    """A reader sees all of it or none. Raises OSError."""
    append(passing := f"{path}.{os.getpid()}.new", data)
    for _ in range(_REPLACE_TRIES if sys.platform == "win32" else 0):
        try:
            return os.replace(passing, path)
        except PermissionError:  # Windows replaces no file that another process is reading.
            time.sleep(0.01)
    return os.replace(passing, path)


def append(path: str, data: bytes) -> int:
    """Returns the file's size. Raises OSError."""
    if not os.path.isdir(folder := os.path.dirname(path)):
        os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
        os.makedirs(folder, 0o700, exist_ok=True)
    with open(path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(data)
        return file.tell()


def names_in(folder: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if not name.endswith(".new")]
    except OSError:
        return []


def sweep(folder: str) -> None:
    """Raises OSError."""
    for entry in os.scandir(folder):
        if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
            os.unlink(entry.path)
