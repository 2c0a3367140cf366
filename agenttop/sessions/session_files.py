"""One session's files: which there are, and how far each has been read."""

from __future__ import annotations

import errno
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING
from zlib import crc32

from msgspec import msgpack

from agenttop.claude.layout import agent_of, is_transcript
from agenttop.claude.liveness import LifeSigns
from agenttop.claude.values import Signature, cause_of, signature
from agenttop.model.agent import MAIN
from agenttop.model.session import Damage
from agenttop.sessions.tail import Rewritten

if TYPE_CHECKING:
    from agenttop.claude.transcripts.transcript import Transcript
    from agenttop.sessions.session_file import SessionFile

_PERMANENT_ERRORS = (errno.EACCES, errno.EINVAL, errno.EFBIG)  # To try again is useless until the file changes.
_LOW_32_BITS = 0xFFFFFFFF


class SessionFiles:
    """Tracks each file from `on_disk` (seen), through `pending` (to be read), to `loaded` (in memory)."""

    def __init__(self, main: str) -> None:
        self.on_disk: dict[str, Signature] = {}
        self.pending: dict[str, None] = {}  # This is an ordered set of the files that may differ from what was read.
        self.loaded: dict[str, SessionFile] = {}
        self.changed: set[str] = set()  # These were read or lost since `take_changed` was last called.
        self.owners: Mapping[str, str] = {}  # This has a file's agent where the file's name does not say.
        self._main = main
        self._unsaved: set[str] = set()
        self._already_packed: dict[str, bytes] = {}  # Workers hand files over packed, so saving need not pack them.
        self._unreachable: dict[str, str] = {}  # This has the cause for each path that cannot be looked at.
        self._half_read: str | None = None
        self._checksum: int | None = None

    @property
    def checksum(self) -> int:
        """A number that changes when any file appears, goes, or changes its inode, size or time."""
        if self._checksum is None:
            # A sum does not depend on the order in which the files were found.
            total = sum(map(_file_checksum, self.on_disk, self.on_disk.values()))
            self._checksum = crc32(ascii(self._unreachable).encode(), total & _LOW_32_BITS)
        return self._checksum

    @property
    def size(self) -> int:
        return sum([size for _, size, _ in self.on_disk.values()])

    def unread_bytes(self, path: str) -> int:
        _, size, _ = self.on_disk[path]
        file = self.loaded.get(path)
        if file and file.tail:
            return max(0, size - file.tail.offset)
        return size

    def scan(self, paths: Iterable[str]) -> None:
        """Check these files, and forget all others."""
        present = dict.fromkeys(paths)
        known = self.on_disk.keys() | self._unreachable.keys()
        for path in known - present.keys():
            self._forget(path)
        self.check(present)

    def check(self, paths: Iterable[str]) -> None:
        """Look at these files on the disk, and make those that have changed pending."""
        self._checksum = None
        for path in paths:
            try:
                current = signature(os.stat(path))
            except OSError as error:
                self._note_unreachable(path, error)
                continue
            if current != self.on_disk.get(path):
                self.on_disk[path] = current
                self.pending[path] = None
                self._unreachable.pop(path, None)
                if path == self._half_read:
                    self._half_read = None

    def take_changed(self) -> set[str]:
        changed = self.changed
        self.changed = set()
        return changed

    def restore(self, packed: Mapping[str, bytes], is_saved: bool) -> None:
        """Take over files that another process has read. `is_saved` says that they come from the store."""
        for path, data in packed.items():
            if path not in self.on_disk:
                self._unsaved.add(path)  # The next save deletes it from the store.
                continue
            file = msgpack.decode(data, type=_session_file_class())
            if file.transcript and file.transcript.owner != self._owner_of(path):
                continue
            self.loaded[path] = file
            self.changed.add(path)
            if file.signature == self.on_disk[path] and not file.fault:
                self.pending.pop(path, None)
        if not is_saved:
            self._already_packed.update(packed)
            self._unsaved.update(packed)

    def pack_unsaved(self) -> dict[str, bytes]:
        """Return the files that the store lacks, and count them as saved. A file that has gone is empty.

        Raises UnicodeError for a path that is not valid text.
        """
        try:
            return {path: self._pack(path) for path in sorted(self._unsaved)}
        finally:
            self._unsaved = set()
            self._already_packed = {}

    def read_to_end(self, paths: list[str], progress: Callable[[float], object] | None = None) -> None:
        """Read all that is pending in these files. `progress` is called with the share that is done."""
        sizes = list(map(self.unread_bytes, paths))
        total = max(1, sum(sizes))
        for path, done in zip(paths, accumulate(sizes), strict=True):
            while path in self.pending:
                self.read_piece(path)
                if progress:
                    left = self.unread_bytes(path) if path in self.pending else 0
                    progress((done - left) / total)

    def read_piece(self, path: str) -> None:
        """Read the next piece of a pending file. It stays pending while there may be more."""
        file = self._begin_piece(path)
        try:
            if file.read_piece(path, self._owner_of(path)):
                return
        except Rewritten:
            del self.loaded[path]  # The next piece starts from the top.
            return
        except (OSError, ValueError) as error:
            file.fault = cause_of(error)
            if isinstance(error, OSError) and error.errno not in _PERMANENT_ERRORS:
                self._retry_after_next_check(path)
        del self.pending[path]
        self._half_read = None

    def main_transcript(self) -> Transcript | None:
        file = self.loaded.get(self._main)
        return file.transcript if file else None

    def life_signs(self) -> LifeSigns:
        """Return when the session last wrote, and whether its latest main transcript ends with an exit."""
        transcripts = self._transcripts()
        mains = [transcript for transcript in transcripts if _is_main(transcript)]
        latest_main = max(mains, key=lambda transcript: transcript.last_at, default=None)
        return LifeSigns(
            closed=latest_main is not None and latest_main.closed,
            last_at=max([transcript.last_at for transcript in transcripts], default=0.0),
        )

    def faults(self) -> dict[str, str]:
        """Return the cause for each file that cannot be read."""
        return self._unreachable | {path: file.fault for path, file in self.loaded.items() if file.fault}

    def damage(self) -> tuple[Damage, ...]:
        """Return the unreadable files and the skipped lines."""
        damage = []
        for path, cause in self.faults().items():
            damage.append(Damage(path=path, cause=f"unreadable file ({cause})", times=1))
        for path, file in self.loaded.items():
            if file.tail and file.tail.skipped:
                damage += [Damage(path=path, cause=cause, times=times) for cause, times in file.tail.skipped.items()]
        return tuple(sorted(damage))

    def unknown_rows(self) -> dict[str, int]:
        """Count the rows of each kind that the decoder does not know."""
        counts = Counter[str]()
        for transcript in self._transcripts():
            if transcript.unknown:
                counts += Counter(transcript.unknown)
        return dict(sorted(counts.items()))

    def _transcripts(self) -> list[Transcript]:
        return [file.transcript for file in self.loaded.values() if file.transcript]

    def _begin_piece(self, path: str) -> SessionFile:
        """Return the file to read on in, which is a new one unless what is on disk only adds to what was read."""
        current = self.on_disk[path]
        file = self.loaded.get(path)
        if file and file.transcript and path != self._half_read and not file.may_have_grown_to(current):
            file = None
        if file is None:
            file = _session_file_class()(signature=current)
            self.loaded[path] = file
        file.signature = current
        file.fault = ""
        self._half_read = path
        self.changed.add(path)
        self._unsaved.add(path)
        self._already_packed.pop(path, None)
        return file

    def _retry_after_next_check(self, path: str) -> None:
        """Record a signature that no real file has, so that the next check sees a change."""
        _, size, _ = self.on_disk[path]
        self.on_disk[path] = (0, size, 0)
        self._checksum = None

    def _note_unreachable(self, path: str, error: OSError) -> None:
        if path in self.on_disk:
            self._forget(path)
        is_worth_reporting = path == self._main or not isinstance(error, FileNotFoundError)
        if is_worth_reporting and path not in self._unreachable:
            self._unreachable[path] = cause_of(error)
            self.changed.add(path)

    def _pack(self, path: str) -> bytes:
        if packed := self._already_packed.get(path):
            return packed
        if path in self.loaded:
            return msgpack.encode(self.loaded[path])
        return b""

    def _owner_of(self, path: str) -> str:
        return self.owners.get(path) or agent_of(path)

    def _forget(self, path: str) -> None:
        for by_path in (self.on_disk, self.loaded, self.pending, self._unreachable, self._already_packed):
            by_path.pop(path, None)
        self._unsaved.add(path)
        self.changed.add(path)


def read_in_worker(paths: list[str]) -> bytes:
    """Read these files in a worker process, and pack them for the parent's `SessionFiles.restore`."""
    files = SessionFiles("")
    files.check(paths)
    files.read_to_end(list(files.pending))
    return msgpack.encode(files.pack_unsaved())


@cache
def _session_file_class() -> type[SessionFile]:
    """Import the class late, so that a current cached session opens without importing the decoder."""
    from agenttop.sessions.session_file import SessionFile

    return SessionFile


def _is_main(transcript: Transcript) -> bool:
    return transcript.owner == MAIN and bool(transcript.opened_at) and is_transcript(transcript.path)


def _file_checksum(path: str, file_signature: Signature) -> int:
    # Unlike text, numbers have the same hash in every process.
    return crc32(path.encode(errors="surrogatepass"), hash(file_signature) & _LOW_32_BITS)
