"""One file's reads and edits in order. What each shows of its text places the edits that have no record."""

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
    """A read or an edit that succeeded."""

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
        return f"{self.call.call} {self.call.path}" if self.call.name in SHELL_TOOLS else self.call.call

    @property
    def step(self) -> Step:
        return Step.of(self.call, self.transcript, self.result)


class FileHistory:
    def __init__(self, read: ReadBody) -> None:
        self._read = read
        self._text: str | None = None  # What is known of the file after the last edit.
        self._reads: list[FileAccess] = []  # Since then. They are looked at only if an edit needs them.
        self._ever_seen: set[str] = set()  # These lines keep their indentation when something else moves them.

    def take(self, touch: FileAccess) -> EditOutcome | None:
        """None for a read."""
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
            if (text := text_read(touch.step, self._read)) is not None:
                self._text = partial.updated(self._text, text)
                self._ever_seen.update(partial.seen_lines(text).values())


def in_order(touches: Sequence[FileAccess]) -> list[FileAccess]:
    """By when they took effect: a call may wait long for permission."""
    return sorted(touches, key=lambda touch: touch.result.at)
