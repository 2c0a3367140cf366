"""The history's SQLite file. It cannot be rebuilt, so after any fault it is left exactly as it is."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from msgspec import DecodeError, json

from agenttop.sessions.history.records import KeptSession, pack, storable, unpack
from agenttop.sessions.history.soundness import Soundness

FILE_NAME = "history.sqlite3"
VERSION = 1

_APPLICATION_ID = 0x61746F70  # This is "atop", and tells our file from another program's.
_BATCH_SIZE = 64  # It is part of the format.
_LOCK_WAIT_SECONDS = 20.0
_TABLES = (
    # `config` is a config folder's real path. Sessions that may share a response have the same `family`. `stamp`
    # stands for the files as they were last read. `gone` is 0, `_PARTLY_GONE` or `_WHOLLY_GONE`.
    """CREATE TABLE sessions (
        number INTEGER PRIMARY KEY, config TEXT NOT NULL, id TEXT NOT NULL, place TEXT NOT NULL, cwd TEXT,
        first_at REAL NOT NULL, last_at REAL NOT NULL, family INTEGER NOT NULL, stamp INTEGER NOT NULL,
        gone INTEGER NOT NULL, figures BLOB NOT NULL, UNIQUE (config, id)
    )""",
    "CREATE INDEX sessions_by_family ON sessions (family)",
    "CREATE INDEX sessions_by_presence ON sessions (config, gone, last_at)",
    # This finds the sessions that hold a response, by the CRC-32 of its id.
    "CREATE TABLE holders (checksum INTEGER, session INTEGER, PRIMARY KEY (checksum, session)) WITHOUT ROWID",
    """CREATE TABLE batches (
        config TEXT, number INTEGER, revision INTEGER NOT NULL, first_at REAL NOT NULL, last_at REAL NOT NULL,
        PRIMARY KEY (config, number)
    ) WITHOUT ROWID""",
)
_PARTLY_GONE = 1
_WHOLLY_GONE = 2
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class HistoryFault(Exception):
    """The message names the file, and says why it cannot be used."""


class Listed(NamedTuple):
    """This is what the history says of a session without unpacking it."""

    place: str
    cwd: str | None
    stamp: int


class Batch(NamedTuple):
    """A batch is some sessions that were first kept one after another. Its sums hold while its revision does."""

    number: int
    revision: int
    first_at: float
    last_at: float


class Stored(NamedTuple):
    """This is a session as it lies in the file."""

    session: KeptSession
    is_gone: bool  # None of its files is left.
    is_wanted: bool  # Otherwise it comes along only because it may share a response with one that is.


class Update(NamedTuple):
    """This is a session that has just been read, with the stamp of its files."""

    session: KeptSession
    stamp: int


Merge = Callable[[KeptSession, KeptSession], KeptSession]


class HistoryFile:
    """This is one config folder's part of the file. Each method is one transaction, and can raise HistoryFault."""

    def __init__(self, folder: Path, claude_dir: Path, cache: Path | None = None) -> None:
        self.path = folder / FILE_NAME
        self._soundness = Soundness(self.path, cache)
        self._config = storable(os.path.normcase(os.path.realpath(claude_dir)))

    def on_disk(self, ids: Collection[str] | None = None) -> dict[str, Listed]:
        """Return by id the sessions that had files when they were last looked for. None stands for all ids."""
        columns = "SELECT id, place, cwd, stamp FROM sessions WHERE config = ?"
        if ids is None:
            rows = self._select(f"{columns} AND gone < {_WHOLLY_GONE}", self._config)
        else:
            rows = self._select(f"{columns} AND id {_IN_LIST} AND +gone < {_WHOLLY_GONE}", self._config, _listed(ids))
        return {session: Listed(place, cwd, stamp) for session, place, cwd, stamp in rows}

    def batches(self) -> list[Batch]:
        query = "SELECT number, revision, first_at, last_at FROM batches WHERE config = ?"
        return [Batch(*row) for row in self._select(query, self._config)]

    def in_batch(
        self, batch: Batch, since: float, until: float, accepts: Callable[[str, str | None], bool]
    ) -> list[int]:
        """Return the numbers of a batch's sessions that wrote in that time, and whose place and cwd it `accepts`."""
        first = batch.number * _BATCH_SIZE
        query = """SELECT number, place, cwd FROM sessions
            WHERE number >= ? AND number < ? AND +config = ? AND last_at >= ? AND first_at < ?"""
        rows = self._select(query, first, first + _BATCH_SIZE, self._config, since, until)
        return [number for number, place, cwd in rows if accepts(place, cwd)]

    def with_deleted_files(self, since: float, accepts: Callable[[str, str | None], bool]) -> list[int]:
        """Return the numbers of the sessions that have lost some or all of their files, the newest first."""
        query = f"""SELECT number, place, cwd FROM sessions
            WHERE config = ? AND gone IN ({_PARTLY_GONE}, {_WHOLLY_GONE}) AND last_at >= ? ORDER BY last_at DESC"""
        return [number for number, place, cwd in self._select(query, self._config, since) if accepts(place, cwd)]

    def with_families(self, numbers: Collection[int]) -> list[Stored]:
        """Return these sessions, and all that may share a response with them."""
        if not numbers:
            return []
        wanted = set(numbers)
        query = f"""SELECT number, gone, figures FROM sessions
            WHERE family IN (SELECT family FROM sessions WHERE number {_IN_LIST})"""
        with self._transaction() as db:
            rows = db.execute(query, (_listed(numbers),))
            return [Stored(unpack(figures), gone == _WHOLLY_GONE, number in wanted) for number, gone, figures in rows]

    def put(self, updates: Collection[Update], merge: Merge) -> None:
        """Write all of the sessions or none. `merge` is given what was kept of a session before, and then the new."""
        with self._transaction(writing=True) as db:
            numbers = [self._put(db, update, merge) for update in updates]
            _revise_batches(db, numbers)

    def mark_gone(self, ids: Collection[str]) -> None:
        """Note that these sessions have no file left."""
        if not ids:
            return
        which = f"WHERE config = ? AND id {_IN_LIST}"
        values = (self._config, _listed(ids))
        with self._transaction(writing=True) as db:
            db.execute(f"UPDATE sessions SET gone = {_WHOLLY_GONE} {which}", values)
            _revise_batches(db, [number for (number,) in db.execute(f"SELECT number FROM sessions {which}", values)])

    def _put(self, db: sqlite3.Connection, update: Update, merge: Merge) -> int:
        session = update.session
        query = "SELECT number, family, figures FROM sessions WHERE config = ? AND id = ?"
        number, family, figures = db.execute(query, (self._config, session.id)).fetchone() or (None, None, None)
        if figures is not None:
            session = merge(unpack(figures), session)
        times = _times_in(session)
        gone = _PARTLY_GONE if any(agent.is_gone for agent in session.agents) else 0
        ids = [response.id for agent in session.agents for response in agent.responses]
        checksums = _listed(map(crc32, map(str.encode, ids)))
        family = self._joined_family(db, checksums, family)
        where = (number, self._config, session.id, session.place, session.cwd)
        state = (min(times), max(times), family, update.stamp, gone, pack(session))
        row = db.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (*where, *state))
        assert row.lastrowid is not None
        db.execute("INSERT OR IGNORE INTO holders SELECT value, ? FROM json_each(?)", (row.lastrowid, checksums))
        return row.lastrowid

    def _joined_family(self, db: sqlite3.Connection, checksums: str, family: int | None) -> int:
        """Bring every session that holds one of these responses into this family, or a new one, and return it."""
        family = family or _unique_number()
        query = """SELECT DISTINCT family FROM json_each(?) CROSS JOIN holders ON checksum = value
            CROSS JOIN sessions ON number = session WHERE config = ? AND family != ?"""
        others = db.execute(query, (checksums, self._config, family)).fetchall()
        for (other,) in others:
            db.execute("UPDATE sessions SET family = ? WHERE family = ?", (family, other))
        return family

    def _select(self, query: str, *values: object) -> list[sqlite3.Row]:
        if not os.path.lexists(self.path):
            return []
        with self._transaction() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self, writing: bool = False) -> Iterator[sqlite3.Connection]:
        """SQLite's journal undoes a transaction that a kill or a full disk cuts short."""
        try:
            if not os.path.lexists(self.path):
                _create(self.path)
            if not self.path.is_file():
                raise OSError("it is not a file")
            with closing(sqlite3.connect(self.path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)) as db:
                db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                self._check_version(db)
                self._soundness.check(db)
                yield db
                db.execute("COMMIT")
                if writing:
                    self._soundness.vouch()
        except (OSError, sqlite3.OperationalError) as error:
            raise HistoryFault(f"the history in {self.path} cannot be used ({error})") from None
        except (sqlite3.DatabaseError, DecodeError, UnicodeDecodeError) as error:
            self._soundness.doubt()
            raise HistoryFault(f"the history in {self.path} is damaged ({error})") from None

    def _check_version(self, db: sqlite3.Connection) -> None:
        (application,) = db.execute("PRAGMA application_id").fetchone()
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if application != _APPLICATION_ID:
            raise HistoryFault(f"{self.path} is damaged or empty, or is no history of agenttop's")
        if version > VERSION:
            raise HistoryFault(f"the history in {self.path} is from a newer release of agenttop")


def _create(path: Path) -> None:
    """Make the file appear whole, so that an empty one is always a history that was lost, and never a new one."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"new-{_unique_number():x}.tmp")
    try:
        draft.touch(0o600)
        with closing(sqlite3.connect(draft, isolation_level=None)) as db:
            db.execute("BEGIN")
            _set_up(db)
            db.execute("COMMIT")
        with suppress(FileExistsError):  # Unlike a rename, a link never replaces the file of a quicker process.
            os.link(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _set_up(db: sqlite3.Connection) -> None:
    for statement in _TABLES:
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {VERSION}")


def _listed(values: Iterable[str | int]) -> str:
    """Return the values as one parameter for `_IN_LIST`, since SQLite limits the number of parameters."""
    return json.encode(list(values)).decode()


def _times_in(session: KeptSession) -> list[float]:
    """Return every time at which the session can have spent something."""
    times = [session.last_at or 0.0]
    for agent in session.agents:
        times.append(agent.started or 0.0)
        times += [response.at for response in agent.responses]
    return times


def _revise_batches(db: sqlite3.Connection, numbers: list[int]) -> None:
    """Give a new revision to the batches of these sessions, and of their families, whose shares may have changed."""
    statement = f"""INSERT INTO batches
        SELECT config, number / {_BATCH_SIZE}, ?, first_at, last_at FROM sessions
        WHERE family IN (SELECT family FROM sessions WHERE number {_IN_LIST})
        ON CONFLICT (config, number) DO UPDATE SET revision = excluded.revision,
            first_at = min(first_at, excluded.first_at), last_at = max(last_at, excluded.last_at)"""
    db.execute(statement, (_unique_number(), _listed(numbers)))


def _unique_number() -> int:
    """A count would repeat itself in a new file, and a clock can stand still between two writes."""
    return int.from_bytes(os.urandom(7))
