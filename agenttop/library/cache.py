"""Summaries of ended sessions, in SQLite. Only ever a shortcut: any fault in it means reading the files again."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from agenttop.claude.tail import signature

FILE_NAME = "history.sqlite3"
_TABLE = "summaries (path BLOB PRIMARY KEY, stamp BLOB, checksum INTEGER, data BLOB)"
_BUSY_SECONDS = 1.0


def code_stamp() -> str:
    """Changes with any release of agenttop or of the price list, so that no version trusts another's figures."""
    package, prices = Path(__file__).parent.parent, find_spec("genai_prices")
    sources = [
        path for part in ("cost", "claude", "library", "model") for path in sorted(package.glob(f"{part}/**/*.py"))
    ]
    return repr(signatures([*map(str, sources), *([prices.origin] if prices and prices.origin else [])]))


def signatures(paths: Iterable[str]) -> list[tuple[str, tuple[int, int, int]]]:
    found = []
    for path in sorted(paths):
        with suppress(OSError):
            found.append((path, signature(os.stat(path))))
    return found


def stamp_of(*parts: object) -> bytes:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).digest()


class Cache:
    def __init__(self, folder: Path | None) -> None:
        self._path = folder and folder / FILE_NAME

    def load(self, stamps: Mapping[str, bytes]) -> dict[str, bytes]:
        found = {}
        with self._faults_ignored(), closing(self._connect()) as db:
            for path, stamp in stamps.items():
                query = "SELECT checksum, data FROM summaries WHERE path = ? AND stamp = ?"
                for checksum, data in db.execute(query, (os.fsencode(path), stamp)):
                    if isinstance(data, bytes) and zlib.crc32(data) == checksum:
                        found[path] = data
        return found

    def store(self, entries: Collection[tuple[str, bytes, bytes]]) -> None:
        """Each is a path, its stamp and its summary. Sessions whose folder or file has been deleted go."""
        with self._faults_ignored(), closing(self._connect()) as db, db:
            gone = [row for row in db.execute("SELECT path FROM summaries") if not _exists(row[0])]
            db.executemany("DELETE FROM summaries WHERE path = ?", gone)
            rows = [(os.fsencode(path), stamp, zlib.crc32(data), data) for path, stamp, data in entries]
            db.executemany("REPLACE INTO summaries VALUES (?, ?, ?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        if self._path is None:
            raise OSError("no cache")
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.path.lexists(self._path):
            self._path.touch(0o600)
        if not self._path.is_file():
            raise OSError("not a file")
        db = sqlite3.connect(self._path, timeout=_BUSY_SECONDS)
        try:
            db.execute("PRAGMA synchronous = OFF")  # A crash can only cost the cache.
            db.execute(f"CREATE TABLE IF NOT EXISTS {_TABLE}")
        except sqlite3.Error:
            db.close()
            raise
        return db

    @contextmanager
    def _faults_ignored(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            pass
        except (sqlite3.Error, UnicodeError) as error:
            # Damaged, or another version's. One that is only in use by another agenttop stays.
            if self._path and not getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                with suppress(OSError):
                    self._path.unlink()


def _exists(path: object) -> bool:
    return isinstance(path, bytes) and b"\0" not in path and os.path.exists(path)
