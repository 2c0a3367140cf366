"""Keeps what has been read in SQLite. It is only ever a shortcut: any fault in it means reading the files again."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar
from zlib import crc32

from agenttop.claude.layout import folder_entries, session_folder
from agenttop.model.record import Record

FILE_NAME = "store.sqlite3"

Kind = Literal[
    "session",  # An assembled session. `cached_session` says when it is current.
    "files",  # How far each of a session's files has been read, and its entries.
    "samples",  # A session's profile.
    "advice",  # The savings that were found for a session.
    "nesting",  # Whether the nesting in a session paid.
    "admitted",  # The spawns that the guard let through in a session.
    "headers",  # The headers of a folder's transcripts.
    "usage",  # The sums of the history's batches, for one question about spend.
    "prices",  # A model's list prices.
]
Result = TypeVar("Result")

_SET_UP = """
    PRAGMA page_size = 8192;
    PRAGMA synchronous = OFF;  -- A crash can only cost the store.
    PRAGMA secure_delete = ON;  -- What is deleted leaves no trace.
    CREATE TABLE IF NOT EXISTS blobs (key, kind, part, checksum, data, PRIMARY KEY (key, kind, part))
"""
_LOCK_WAIT_SECONDS = 1.0
_UPDATE_WAIT_SECONDS = 8.0  # An update cannot be skipped as a save can, so it waits longer for its turn.
_BACK_OFF_SECONDS = 5.0  # After a failure, the store is left alone for this long.
_ATTEMPTS = 2  # A damaged store is deleted, and the work is tried once more on a new one.
_MOST_FREE_SHARE = 0.25


class Blob(Record, frozen=True, kw_only=True):
    """One row of the store."""

    kind: Kind
    key: str  # This is a path, or a model's name.
    part: str = ""  # This names one of a session's files.
    data: bytes  # Empty data deletes the row.


@cache
def code_stamp() -> int:
    """Return a number that changes with any of agenttop's source files, so that no release trusts another's blobs."""
    package = os.path.dirname(os.path.dirname(__file__))
    return crc32(ascii(sorted(_source_signatures(package))).encode())


def _source_signatures(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in folder_entries(folder):
        if entry.name.endswith(".py"):
            stat = entry.stat()
            yield entry.name, stat.st_size, stat.st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir(follow_symlinks=False):
            yield from _source_signatures(entry.path)


class Store:
    """A table of checksummed blobs. A blob that is damaged, or that other code wrote, reads as absent."""

    def __init__(self, folder: Path | None) -> None:
        self.fault = ""  # This says why the store last failed.
        self._path: Path | None = None
        self._retry_at = 0.0
        if folder:
            self._path = folder / FILE_NAME
        else:
            self.fault = "it is under Claude Code's config folder"

    def get(self, kind: Kind, key: str, part: str = "") -> bytes | None:
        return self._transact(lambda db: _select(db, kind, key, part))

    def get_parts(self, kind: Kind, key: str) -> dict[str, bytes]:
        """Return all the blobs with this key, by part."""

        def select_parts(db: sqlite3.Connection) -> dict[str, bytes]:
            rows = db.execute("SELECT part, checksum, data FROM blobs WHERE key = ? AND kind = ?", (key, kind))
            return {part: data for part, checksum, data in rows if _is_valid(key, part, checksum, data)}

        return self._transact(select_parts) or {}

    def get_many(self, kind: Kind, keys: Iterable[str]) -> dict[str, bytes]:
        """Return the blobs that there are for these keys, by key."""
        wanted = [key for key in keys if is_text(key)]

        def select_each(db: sqlite3.Connection) -> dict[str, bytes]:
            found = {}
            for key in wanted:
                if data := _select(db, kind, key):
                    found[key] = data
            return found

        return self._transact(select_each) or {}

    def put(self, blobs: Collection[Blob]) -> None:
        """Write all of the blobs, or none."""
        if blobs:
            self._transact(lambda db: _write(db, blobs), writing=True)

    def update(self, kind: Kind, key: str, change: Callable[[bytes | None], bytes]) -> bool:
        """Change a blob while other processes wait.

        Return False if the store cannot be used, in which case `change` may not have been called.
        """

        def read_and_write(db: sqlite3.Connection) -> bool:
            data = change(_select(db, kind, key))
            _write(db, [Blob(kind=kind, key=key, data=data)])
            return True

        self._retry_at = 0.0
        return bool(self._transact(read_and_write, writing=True, wait=_UPDATE_WAIT_SECONDS))

    def forget_deleted(self, present: Container[str] = ()) -> None:
        """Drop the sessions that are gone from the disk. Those that are known to be `present` need no look."""
        keys = []
        for path in self._transact(_select_paths) or ():
            if path not in present and not _is_on_disk(path):
                # The folder's headers go too, since the session's is among them.
                keys += [(path,), (os.path.dirname(path),)]
        if keys:
            self._transact(lambda db: db.executemany("DELETE FROM blobs WHERE key = ?", keys), writing=True)

    def _transact(
        self, work: Callable[[sqlite3.Connection], Result], writing: bool = False, wait: float = _LOCK_WAIT_SECONDS
    ) -> Result | None:
        """Do the work in one transaction, and return None if the store cannot be used."""
        if self._path is None or time.monotonic() < self._retry_at:
            return None
        for _ in range(_ATTEMPTS):
            try:
                return _run_transaction(self._path, work, writing, wait)
            except UnicodeError:  # A path that is not valid text is not stored.
                return None
            except (OSError, sqlite3.Error) as error:
                self.fault = str(error)
                if not _is_damage(error):
                    break
                with suppress(OSError):
                    self._path.unlink()
        self._retry_at = time.monotonic() + _BACK_OFF_SECONDS
        return None


def is_text(path: str) -> bool:
    """Return False for a name on disk whose bytes are not valid text, which SQLite cannot hold."""
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)


def _run_transaction(path: Path, work: Callable[[sqlite3.Connection], Result], writing: bool, wait: float) -> Result:
    """A connection lasts for one transaction, so that threads and forks share none."""
    ensure_private_file(path)
    with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as db:
        db.executescript(_SET_UP)
        db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        result = work(db)
        db.execute("COMMIT")
        if writing:
            _shrink(db)
        return result


def ensure_private_file(path: Path) -> None:
    """Create the file before SQLite does, so that only the user can read it."""
    if not os.path.lexists(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(0o600)
    if not path.is_file():
        raise OSError(f"{path} is not a file")


def _select(db: sqlite3.Connection, kind: Kind, key: str, part: str = "") -> bytes | None:
    query = "SELECT checksum, data FROM blobs WHERE key = ? AND kind = ? AND part = ?"
    row = db.execute(query, (key, kind, part)).fetchone()
    if row is None:
        return None
    checksum, data = row
    return data if _is_valid(key, part, checksum, data) else None


def _select_paths(db: sqlite3.Connection) -> list[str]:
    rows = db.execute("SELECT DISTINCT key FROM blobs WHERE kind != 'prices'")
    return [key for (key,) in rows if isinstance(key, str)]


def _write(db: sqlite3.Connection, blobs: Collection[Blob]) -> None:
    deleted = []
    replaced = []
    for blob in blobs:
        if blob.data:
            replaced.append((blob.key, blob.kind, blob.part, _checksum(blob.key, blob.part, blob.data), blob.data))
        else:
            deleted.append((blob.key, blob.kind, blob.part))
    db.executemany("DELETE FROM blobs WHERE key = ? AND kind = ? AND part = ?", deleted)
    db.executemany("REPLACE INTO blobs VALUES (?, ?, ?, ?, ?)", replaced)


def _shrink(db: sqlite3.Connection) -> None:
    """Give back the pages of what was deleted. SQLite rewrites the file to do so, so a few are left alone."""
    with suppress(sqlite3.OperationalError):  # The store is in use or the disk is full, and the next write tries again.
        (free,) = db.execute("PRAGMA freelist_count").fetchone()
        (pages,) = db.execute("PRAGMA page_count").fetchone()
        if free > pages * _MOST_FREE_SHARE:
            db.execute("VACUUM")


def _checksum(key: str, part: str, data: bytes) -> int:
    """Return a checksum of the data, of where it is filed, and of the code that wrote it."""
    return crc32(data, crc32(f"{key}{part}".encode(), code_stamp()))


def _is_valid(key: str, part: str, checksum: object, data: object) -> bool:
    return isinstance(data, bytes) and checksum == _checksum(key, part, data)


def _is_damage(error: Exception) -> bool:
    """Return False for a store that is only in use, full or read-only, which must not be deleted."""
    if isinstance(error, OSError):
        return False
    name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
    return name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"))


def _is_on_disk(path: str) -> bool:
    # A session may have only its agents' folder.
    return os.path.exists(path) or os.path.exists(session_folder(path))
