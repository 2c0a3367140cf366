"""Keeps what a hook needs of a session, as of the last time that the session was read. It holds no transcript text."""

import json
import math
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from agenttop.control.state.folder import append, name_for, read, sweep, write

_FORMAT = 2
_GIVEN_UP_SECONDS = 30  # After this long, a process that was renewing the digest is taken for dead.

Summary = TypeVar("Summary", bound=tuple[object, ...])


class _Header(NamedTuple):
    """A header says when and how a summary was made."""

    read_at: float = -math.inf
    seconds_taken: float = 0.0
    calls_before: int = 0


class Digest(Generic[Summary]):
    """A digest caches one summary of a session, which is a named tuple of JSON values, in a small file."""

    def __init__(
        self,
        state: str | None,
        kind: str,
        transcript: str,
        summary_class: Callable[..., Summary],
        make: Callable[[], Summary],
    ) -> None:
        """Load the digest of that kind. `make` reads the session. With no state folder, nothing is kept."""
        self._path = ""
        if state:
            self._path = os.path.join(state, "sessions", f"{name_for(transcript)}.{kind}")
        self._summary_class = summary_class
        self._make = make
        self._header = _Header()
        self.summary: Summary | None = None
        self._load()

    @property
    def age(self) -> float:
        """This is the time in seconds since the last reading began. It is infinite if there was none."""
        return abs(time.time() - self._header.read_at)

    @property
    def seconds_taken(self) -> float:
        return self._header.seconds_taken

    def count_call(self) -> float:
        """Return the number of calls since the session was read, this one included, or infinity if that is unknown."""
        if self.summary is None:
            return math.inf
        try:
            # Each call appends one byte, so that hooks can count in parallel without a lock.
            calls = append(f"{self._path}.calls", b".") - self._header.calls_before
        except OSError:
            return math.inf
        return calls if calls > 0 else math.inf

    def renew(self) -> Summary:
        """Read the session now, and keep the summary if that is possible."""
        started = time.time()
        calls_before = len(read(f"{self._path}.calls")) if self._path else 0
        is_first = self.summary is None
        self.summary = self._make()
        self._header = _Header(started, time.time() - started, calls_before)
        if self._path:
            with suppress(OSError):
                write(self._path, json.dumps([_FORMAT, self._header, self.summary]).encode())
                if is_first:
                    sweep(os.path.dirname(self._path))
        return self.summary

    def renew_in_background(self, wait: bool) -> None:
        """Renew it in a process of its own, which goes on if this one is cancelled. Only one does so at a time."""
        if sys.platform == "win32" or not self._path:  # Windows has no fork.
            self.renew()
            return
        busy_mark = f"{self._path}.busy"
        if not wait and _is_recent(busy_mark):
            return
        try:
            write(busy_mark, b"")
            child = os.fork()
        except OSError:
            self.renew()
            return
        if child == 0:
            os.setsid()
            self._renew_and_exit(busy_mark)
        if wait:
            os.waitpid(child, 0)
            self._load()

    def _renew_and_exit(self, busy_mark: str) -> None:
        try:
            for stream in (0, 1, 2):  # Claude Code waits until a hook's output is closed.
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            self.renew()
            os.unlink(busy_mark)
        finally:
            os._exit(0)

    def _load(self) -> None:
        """A file that is missing, damaged or from another release counts as none."""
        with suppress(ValueError, TypeError):
            file_format, header, summary = json.loads(read(self._path))
            if file_format == _FORMAT:
                self.summary = self._summary_class(*summary)
                self._header = _Header(*header)


def _is_recent(path: str) -> bool:
    try:
        return time.time() - os.path.getmtime(path) < _GIVEN_UP_SECONDS
    except OSError:
        return False
