"""What the guard remembers of a session between calls. Its lock puts the hooks of parallel spawns in a row."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from agenttop.folders import cache_folder
from agenttop.hooks.spawn import Spawn

_WAIT_SECONDS = 8
_KEEP_SECONDS = 30 * 86_400  # As long as Claude Code keeps a session.


@contextmanager
def memory(spawn: Spawn, purpose: str, *tables: str) -> Iterator[sqlite3.Connection]:
    """Where nothing can be kept, it is empty."""
    try:
        db = _locked(_file(spawn, purpose, tables), tables)
    except (OSError, sqlite3.Error) as error:
        spawn.faults.append(f"counting without the cache folder: {error}")
        db = _locked(":memory:", tables)
    with closing(db):
        yield db
        with suppress(sqlite3.Error):
            db.execute("COMMIT")


def _file(spawn: Spawn, purpose: str, tables: tuple[str, ...]) -> str:
    folder = cache_folder() / "guard"
    if folder.resolve().is_relative_to(spawn.config.resolve()):
        raise OSError(f"{folder} is under Claude Code's config folder, where agenttop never writes")
    # Tables of another shape get another file.
    name = hashlib.blake2b(ascii((spawn.transcript, tables)).encode(), digest_size=10).hexdigest()
    path = folder / f"{purpose}-{name}.sqlite3"
    if not path.exists():
        for each in (folder.parent, folder):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        for old in folder.iterdir():
            with suppress(OSError):
                if time.time() - old.stat().st_mtime > _KEEP_SECONDS:
                    old.unlink()
        os.close(os.open(path, os.O_CREAT, 0o600))
    return str(path)


def _locked(path: str, tables: tuple[str, ...]) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("BEGIN IMMEDIATE")
        for table in tables:
            db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
    except sqlite3.Error as error:
        db.close()
        if not isinstance(error, sqlite3.OperationalError):
            os.unlink(path)  # Damaged: the next call starts afresh.
        raise
    return db
