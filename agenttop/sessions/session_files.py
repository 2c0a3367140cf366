"""One session's files: which there are, and how far each has been read."""

from __future__ import annotations

import errno
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING
from zlib import crc32

from msgspec import msgpack

from agenttop.claude.layout import agent_of
from agenttop.claude.values import Signature, cause_of, signature
from agenttop.model.session import Damage
from agenttop.sessions.tail import Rewritten

if TYPE_CHECKING:
    from agenttop.sessions.session_file import SessionFile

_LASTING = (errno.EACCES, errno.EINVAL, errno.EFBIG)


class SessionFiles:
    def __init__(self, main: str) -> None:
        self.found: dict[str, Signature] = {}  # On the disk now.
        self.read: dict[str, SessionFile] = {}
        self.due: dict[str, None] = {}  # Those that may differ from what has been read.
        self.changed: set[str] = set()  # For the caller to empty.
        self._packed: dict[str, bytes] = {}  # As another process handed them over.
        self._unsaved: set[str] = set()
        self.owners: Mapping[str, str] = {}  # Where a file's name does not say whose it is.
        self._main = main
        self._stamp: int | None = None
        self._missing: dict[str, str] = {}  # With the cause.
        self._begun: str | None = None

    @property
    def stamp(self) -> int:
        """Changes when any of the files does."""
        if self._stamp is None:
            self._stamp = crc32(ascii(self._missing).encode(), sum(map(_stamp, self.found.items())) & 0xFFFFFFFF)
        return self._stamp

    @property
    def size(self) -> int:
        return sum([size for _, size, _ in self.found.values()])

    def unread_bytes(self, path: str) -> int:
        file, size = self.read.get(path), self.found[path][1]
        return max(0, size - file.tail.offset) if file and file.tail else size

    def scan(self, paths: Iterable[str]) -> None:
        """These are all the files that there are."""
        present = dict.fromkeys(paths)
        for path in (self.found.keys() | self._missing.keys()) - present.keys():
            self._forget(path)
        self.check(present)

    def check(self, paths: Iterable[str]) -> None:
        found, self._stamp = self.found, None
        for path in paths:
            try:
                now = signature(os.stat(path))
            except OSError as error:
                if path in found:
                    self._forget(path)
                if (path == self._main or not isinstance(error, FileNotFoundError)) and path not in self._missing:
                    self._missing[path] = cause_of(error)
                    self.changed.add(path)
                continue
            if now != found.get(path):
                found[path], self.due[path] = now, None
                self._missing.pop(path, None)
                if path == self._begun:
                    self._begun = None

    def adopt(self, packed: Mapping[str, bytes], is_saved: bool) -> None:
        """What another process has read, now or earlier."""
        for path, data in packed.items():
            if path not in self.found:
                self._unsaved.add(path)
                continue
            file = msgpack.decode(data, type=_file_type())
            if file.transcript is None or file.transcript.owner == self._owner_of(path):
                self.read[path] = file
                self.changed.add(path)
                if file.signature == self.found[path] and not file.fault:
                    self.due.pop(path, None)
        if not is_saved:
            self._packed |= packed
            self._unsaved |= packed.keys()

    def pack_unsaved(self) -> dict[str, bytes]:
        """Those that have gone are empty. Raises UnicodeError for a path that is no text."""
        paths, packed, self._unsaved, self._packed = self._unsaved, self._packed, set(), {}
        return {p: packed.get(p) or (msgpack.encode(self.read[p]) if p in self.read else b"") for p in sorted(paths)}

    def read_due(self) -> None:
        while self.due:
            self.read_piece(next(iter(self.due)))

    def read_piece(self, path: str) -> None:
        """Of a file that is due."""
        file, now = self.read.get(path), self.found[path]
        if file is None or (path != self._begun and file.transcript and not file.may_have_grown_to(now)):
            file = self.read[path] = _file_type()(signature=now)
        file.signature, file.fault, self._begun = now, "", path
        self.changed.add(path)
        self._unsaved.add(path)
        self._packed.pop(path, None)
        try:
            if file.read_on(path, self._owner_of(path)):
                return
        except Rewritten:
            del self.read[path]
            return
        except (OSError, ValueError) as error:
            file.fault = cause_of(error)
            if isinstance(error, OSError) and error.errno not in _LASTING:
                self.found[path], self._stamp = (0, now[1], 0), None  # So that the next look tries again.
        del self.due[path]
        self._begun = None

    def faults(self) -> dict[str, str]:
        return self._missing | {path: file.fault for path, file in self.read.items() if file.fault}

    def damage(self) -> tuple[Damage, ...]:
        found = [
            Damage(path=path, cause=f"unreadable file ({cause})", times=1) for path, cause in self.faults().items()
        ]
        for path, file in self.read.items():
            if file.tail and file.tail.skipped:
                found += [Damage(path=path, cause=cause, times=times) for cause, times in file.tail.skipped.items()]
        return tuple(sorted(found))

    def unknown(self) -> dict[str, int]:
        found = [file.transcript.unknown for file in self.read.values() if file.transcript and file.transcript.unknown]
        return dict(sorted(sum(map(Counter, found), Counter[str]()).items()))

    def _owner_of(self, path: str) -> str:
        return self.owners.get(path) or agent_of(path)

    def _forget(self, path: str) -> None:
        for known in (self.found, self.read, self.due, self._missing, self._packed):
            known.pop(path, None)
        self._unsaved.add(path)
        self.changed.add(path)


def read_apart(paths: list[str]) -> bytes:
    """For another process to do, and this one to adopt."""
    files = SessionFiles("")
    files.check(paths)
    files.read_due()
    return msgpack.encode(files.pack_unsaved())


@cache
def _file_type() -> type[SessionFile]:
    """A session whose stored figures hold is opened without importing the decoder."""
    from agenttop.sessions.session_file import SessionFile

    return SessionFile


def _stamp(found: tuple[str, Signature]) -> int:
    return crc32(found[0].encode(errors="surrogatepass"), hash(found[1]) & 0xFFFFFFFF)  # Numbers hash alike anywhere.
