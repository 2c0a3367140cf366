"""One file's reads and edits in order. What each shows of its text places the edits that have no record."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.claude.edits import edit_of, whole_text_read
from agenttop.claude.tools import SHELL_TOOLS
from agenttop.insight.files.diffs import Outcome, outcome_of
from agenttop.model.entry import Entry, Step
from agenttop.model.record import Record
from agenttop.model.text import ReadBody

_MOST_READS_TRIED = 8


class Touch(Record, frozen=True, kw_only=True):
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


class History:
    def __init__(self, read: ReadBody) -> None:
        self._read = read
        self._text: str | None = None  # After the last edit.
        self._reads: list[Touch] = []  # Since then. They are looked at only if an edit needs them.

    def take(self, touch: Touch) -> Outcome | None:
        """None for a read."""
        if not touch.is_edit:
            self._reads.append(touch)
            return None
        edit = edit_of(touch.step, self._read)
        outcome = outcome_of(edit, self._last_seen() if edit and edit.before is None else None)
        self._text, self._reads = outcome.after, []
        return outcome

    def _last_seen(self) -> str | None:
        texts = (whole_text_read(each.step, self._read) for each in reversed(self._reads[-_MOST_READS_TRIED:]))
        return next((text for text in texts if text is not None), self._text)


def in_order(touches: Sequence[Touch]) -> list[Touch]:
    """By when they took effect: a call may wait long for permission."""
    return sorted(touches, key=lambda touch: touch.result.at)
