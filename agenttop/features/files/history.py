"""This module follows one file through its reads and edits. What each shows of its text helps to place later edits."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.claude.edits import edit_of, shell_edit_of, text_read
from agenttop.claude.tools import SHELL_TOOLS
from agenttop.features.files import partial
from agenttop.features.files.diffs import EditOutcome, outcome_of
from agenttop.model.entry import Entry, Step
from agenttop.model.record import Record
from agenttop.model.text import ReadBody

_MOST_READS_TRIED = 50


class FileAccess(Record, frozen=True, kw_only=True):
    """An access, or touch, is a read or an edit that succeeded."""

    agent: str
    transcript: str
    call: Entry
    result: Entry

    @property
    def is_edit(self) -> bool:
        return self.call.action == "change"

    @property
    def id(self) -> str:
        """One shell call may change several files."""
        if self.call.name in SHELL_TOOLS:
            return f"{self.call.call} {self.call.path}"
        return self.call.call

    @property
    def step(self) -> Step:
        return Step.of(self.call, self.transcript, self.result)


class FileHistory:
    """A history takes one file's accesses in order, and keeps what they have shown of its text."""

    def __init__(self, read: ReadBody) -> None:
        self._read = read
        self._text: str | None = None  # This is what is known of the file after the last edit.
        self._reads: list[FileAccess] = []  # These came since, and are looked at only if an edit needs them.
        self._ever_seen: set[str] = set()  # These lines keep their indentation when something else moves them.

    def take(self, touch: FileAccess) -> EditOutcome | None:
        """Take the next access. Return what it changed, or None for a read."""
        if not touch.is_edit:
            self._reads.append(touch)
            return None
        if touch.call.name in SHELL_TOOLS:
            edit = shell_edit_of(touch.step, touch.call.path, self._read)
        else:
            edit = edit_of(touch.step, self._read)
        if edit and edit.before is None:
            self._take_reads()
        outcome = outcome_of(edit, self._text, self._ever_seen)
        self._reads = []
        self._text = outcome.after
        self._ever_seen.update(partial.seen_lines(outcome.after).values())
        return outcome

    def _take_reads(self) -> None:
        for touch in self._reads[-_MOST_READS_TRIED:]:
            text = text_read(touch.step, self._read)
            if text is not None:
                self._text = partial.updated(self._text, text)
                self._ever_seen.update(partial.seen_lines(text).values())


def in_order(touches: Sequence[FileAccess]) -> list[FileAccess]:
    """Sort the accesses by when they took effect: a call may wait long for permission."""
    return sorted(touches, key=lambda touch: touch.result.at)
