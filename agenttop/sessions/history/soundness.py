"""Finds damage anywhere in the history before it is used, so that nothing is ever written into a damaged file."""

from __future__ import annotations

import sqlite3
from contextlib import suppress
from pathlib import Path

from agenttop.sessions.history.records import verified
from agenttop.sessions.store import ensure_private_file

_NOTE_NAME = "history.checked"


class Soundness:
    """A check reads the whole file, so a note in the cache folder spares it until something else changes the file."""

    def __init__(self, history: Path, cache: Path | None) -> None:
        self._history = history
        self._note = cache / _NOTE_NAME if cache else None
        self._sound_state = b""

    def check(self, db: sqlite3.Connection) -> None:
        """Raise sqlite3's DatabaseError or msgspec's DecodeError if the file is damaged."""
        state = self._state()
        if state == self._sound_state or state == self._noted_state():
            return
        if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it fails SQLite's integrity check")
        for (figures,) in db.execute("SELECT figures FROM sessions"):
            verified(figures)
        self.vouch()

    def vouch(self) -> None:
        """Note that the file is sound as it is now."""
        self._remember(self._state())

    def doubt(self) -> None:
        """Have every process check the file again. A failing disk can damage it without changing its date."""
        self._remember(b"")

    def _state(self) -> bytes:
        facts = self._history.stat()
        return ascii((facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)).encode()

    def _noted_state(self) -> bytes:
        if self._note:
            with suppress(OSError):
                return self._note.read_bytes()
        return b""

    def _remember(self, state: bytes) -> None:
        self._sound_state = state
        if self._note:
            with suppress(OSError):  # Without the note, the next process only checks again.
                ensure_private_file(self._note)
                self._note.write_bytes(state)
