"""What has been read, in SQLite. Only ever a shortcut: any fault in it means reading the files again."""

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

from agenttop.claude.layout import entries, session_folder
from agenttop.model.record import Record

FILE_NAME = "store.sqlite3"

# Of a session, but for a folder's heads and a model's prices. "files" is how far each has been read.
Kind = Literal["figures", "files", "samples", "advice", "admitted", "heads", "prices"]
Answer = TypeVar("Answer")

_TABLE = "CREATE TABLE IF NOT EXISTS blobs (key, kind, part, checksum, data, PRIMARY KEY (key, kind, part))"
_BUSY_SECONDS, _TURN_SECONDS, _SHUN_SECONDS = 1.0, 8.0, 5.0
_MOST_FREE_SHARE = 0.25


class Blob(Record, frozen=True, kw_only=True):
    kind: Kind
    key: str  # A path, or a model's name.
    part: str = ""  # One of a session's files.
    data: bytes  # Empty to delete it.


@cache
def code_stamp() -> int:
    """Return a number that changes with any of agenttop's source files, so that no release trusts another's blobs."""
    package = os.path.dirname(os.path.dirname(__file__))
    return crc32(ascii(sorted(_source_signatures(package))).encode())


def _source_signatures(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in entries(folder):
        if entry.name.endswith(".py"):
            stat = entry.stat()
            yield entry.name, stat.st_size, stat.st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir(follow_symlinks=False):
            yield from _source_signatures(entry.path)


class Store:
    def __init__(self, folder: Path | None) -> None:
        self.fault = "" if folder else "it is under Claude Code's config folder"  # Why it last failed.
        self._path = folder and folder / FILE_NAME
        self._shunned_until = 0.0

    def get(self, kind: Kind, key: str, part: str = "") -> bytes | None:
        return self._using(lambda db: _select(db, kind, key, part))

    def get_parts(self, kind: Kind, key: str) -> dict[str, bytes]:
        def work(db: sqlite3.Connection) -> dict[str, bytes]:
            rows = db.execute("SELECT part, checksum, data FROM blobs WHERE key = ? AND kind = ?", (key, kind))
            return {part: data for part, checksum, data in rows if _is_sound(key, part, checksum, data)}

        return self._using(work) or {}

    def get_many(self, kind: Kind, keys: Iterable[str]) -> dict[str, bytes]:
        wanted = [key for key in keys if is_text(key)]
        return self._using(lambda db: {key: data for key in wanted if (data := _select(db, kind, key))}) or {}

    def put(self, blobs: Collection[Blob]) -> None:
        """All or none."""
        if blobs:
            self._using(lambda db: _replace(db, blobs), writing=True)

    def update(self, kind: Kind, key: str, change: Callable[[bytes | None], bytes]) -> bool:
        """Processes take turns. False if the store cannot be used, and then `change` may not have been called."""

        def work(db: sqlite3.Connection) -> bool:
            _replace(db, [Blob(kind=kind, key=key, data=change(_select(db, kind, key)))])
            return True

        self._shunned_until = 0.0
        return bool(self._using(work, writing=True, wait=_TURN_SECONDS))

    def forget_deleted(self, present: Container[str] = ()) -> None:
        """Drops the sessions that are gone from the disk. Those that are `present` need no look."""
        found = self._using(lambda db: db.execute("SELECT DISTINCT key FROM blobs WHERE kind != 'prices'").fetchall())
        paths = (key for (key,) in found or () if isinstance(key, str))
        gone = [path for path in paths if path not in present and not _is_on_disk(path)]
        if keys := [(each,) for path in gone for each in (path, os.path.dirname(path))]:
            self._using(lambda db: db.executemany("DELETE FROM blobs WHERE key = ?", keys), writing=True)

    def _using(
        self, work: Callable[[sqlite3.Connection], Answer], writing: bool = False, wait: float = _BUSY_SECONDS
    ) -> Answer | None:
        """A connection lasts for one piece of work, so that threads and forks share none."""
        if self._path is None or time.monotonic() < self._shunned_until:
            return None
        for _ in range(2):
            try:
                with closing(_connect(self._path, wait)) as db:
                    db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                    answer = work(db)
                    db.execute("COMMIT")
                    if writing:
                        _shrink(db)
                    return answer
            except UnicodeError:  # A path that is no text is not kept.
                return None
            except (OSError, sqlite3.Error) as error:
                self.fault = str(error)
                if not _is_damage(error):
                    break
                with suppress(OSError):
                    self._path.unlink()
        self._shunned_until = time.monotonic() + _SHUN_SECONDS
        return None


def _connect(path: Path, wait: float) -> sqlite3.Connection:
    if not os.path.lexists(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(0o600)
    if not path.is_file():
        raise OSError(f"{path} is not a file")
    db = sqlite3.connect(path, timeout=wait, isolation_level=None)
    try:
        # A crash can only cost the store. What is deleted from it leaves no trace.
        db.executescript(f"PRAGMA page_size = 8192; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; {_TABLE}")
    except sqlite3.Error:
        db.close()
        raise
    return db


def _select(db: sqlite3.Connection, kind: Kind, key: str, part: str = "") -> bytes | None:
    query = "SELECT checksum, data FROM blobs WHERE key = ? AND kind = ? AND part = ?"
    found = db.execute(query, (key, kind, part)).fetchone()
    return found[1] if found and _is_sound(key, part, *found) else None


def _replace(db: sqlite3.Connection, blobs: Collection[Blob]) -> None:
    gone = ((blob.key, blob.kind, blob.part) for blob in blobs if not blob.data)
    db.executemany("DELETE FROM blobs WHERE key = ? AND kind = ? AND part = ?", gone)
    rows = ((b.key, b.kind, b.part, _checksum(b.key, b.part, b.data), b.data) for b in blobs if b.data)
    db.executemany("REPLACE INTO blobs VALUES (?, ?, ?, ?, ?)", rows)


def _shrink(db: sqlite3.Connection) -> None:
    """SQLite keeps the pages of what is deleted. To give them back it rewrites the file, so a few are left alone."""
    with suppress(sqlite3.OperationalError):  # The store is in use or the disk is full, and the next write tries again.
        (free,) = db.execute("PRAGMA freelist_count").fetchone()
        (pages,) = db.execute("PRAGMA page_count").fetchone()
        if free > pages * _MOST_FREE_SHARE:
            db.execute("VACUUM")


def _checksum(key: str, part: str, data: bytes) -> int:
    return crc32(data, crc32(f"{key}{part}".encode(), code_stamp()))


def _is_sound(key: str, part: str, checksum: object, data: object) -> bool:
    return isinstance(data, bytes) and checksum == _checksum(key, part, data)


def is_text(path: str) -> bool:
    """A name on disk can hold bytes that are not."""
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)


def _is_damage(error: Exception) -> bool:
    """A store that is only in use, full or read-only stays."""
    name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
    return not isinstance(error, OSError) and name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"))


def _is_on_disk(path: str) -> bool:
    """A session may have only its agents' folder."""
    return os.path.exists(path) or os.path.exists(session_folder(path))
