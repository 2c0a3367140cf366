"""What a hook needs of a session, as of the last time that the session was read. It holds no transcript text."""

from __future__ import annotations

import json
import os
import time

from agenttop.state.folder import append, name_for, read, sweep, write

TYPE_CHECKING = False  # To import typing would take a sixth of a hook's time.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Fields = dict[str, Any]

_FORM = 1
_GIVEN_UP_SECONDS = 30


class Digest:
    def __init__(self, state: str | None, kind: str, transcript: str, make: Callable[[], Fields]) -> None:
        """With no folder to keep it in, it is made each time."""
        self._path = os.path.join(state, "sessions", f"{name_for(transcript)}.{kind}") if state else ""
        self._make = make
        self.fields = self._load()

    @property
    def age(self) -> float:
        return abs(time.time() - self.fields["at"]) if self.fields else float("inf")

    def count_call(self) -> float:
        """How many there have been since the session was read, this one included."""
        try:
            calls = append(f"{self._path}.calls", b".") - self.fields["calls"] if self.fields else 0
        except OSError:
            calls = 0
        return calls if calls > 0 else float("inf")

    def renew(self) -> None:
        started, calls, is_first = time.time(), len(read(f"{self._path}.calls")) if self._path else 0, not self.fields
        self.fields = {**self._make(), "form": _FORM, "at": started, "calls": calls}
        self.fields["took"] = time.time() - started
        try:
            if self._path:
                write(self._path, json.dumps(self.fields).encode())
                sweep(os.path.dirname(self._path)) if is_first else None
        except OSError:
            pass

    def renew_apart(self, wait: bool) -> None:
        """In a process of its own, which goes on if this one is cancelled. Only one is at it at a time."""
        busy = f"{self._path}.busy"
        try:
            if not (self._path and hasattr(os, "fork")):
                raise OSError
            if not wait and os.path.exists(busy) and time.time() - os.path.getmtime(busy) < _GIVEN_UP_SECONDS:
                return
            write(busy, b"")
            child = os.fork()
        except OSError:
            self.renew()
            return
        if not child:
            self._renew_and_exit(busy)
        if wait:
            os.waitpid(child, 0)
            self.fields = self._load()

    def _renew_and_exit(self, busy: str) -> None:
        try:
            os.setsid()
            for stream in (0, 1, 2):  # Claude Code waits until a hook's output is closed.
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            self.renew()
            os.unlink(busy)
        finally:
            os._exit(0)

    def _load(self) -> Fields:
        try:
            fields = json.loads(read(self._path) or "{}")
        except ValueError:
            return {}
        return fields if isinstance(fields, dict) and fields.get("form") == _FORM else {}
