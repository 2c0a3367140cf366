"""What entered an agent's context, in order. Its steps, calls and files are views of that."""

import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, Self

from msgspec.structs import replace

from agenttop.model.record import Record
from agenttop.model.text import Excerpt, Part, ReadExcerpt, Ref

_Written = Literal["text", "thinking", "call"]
_Heard = Literal["message", "command", "notice", "result", "interrupt", "halt", "summary", "aside", "setup", "tools"]
# A mark is nothing that a model sees, but part of the order. A "shell-edit" names a file that a shell call changed,
# and an "undo" names a call and the file in which its edit was taken back.
_Mark = Literal["error", "turn-end", "compaction", "exit", "shell-edit", "rewind", "undo"]
EntryKind = Literal[_Written, _Heard, _Mark]
Action = Literal["", "read", "change", "answer"]
NEVER = sys.maxsize  # The index of an entry that does not come.


class Entry(Record, frozen=True, kw_only=True):
    kind: EntryKind
    at: float
    offset: int  # Of its row.
    length: int
    size: int = 0  # As in `Ref`.
    block: int = 0
    call: str = ""
    # Of what was written, the stop reason. Of a result, "error", "cancelled" or "guarded".
    # Of a message, "hidden" or "warm-up". Of an aside, "reminder" or "media".
    note: str = ""
    request: str = ""  # The response that wrote it.
    name: str = ""  # The tool, or the kind of set-up.
    digest: int = 0  # Equal for equal messages, calls or tool definitions, in any process.
    action: Action = ""
    path: str = ""  # The file that the action is on, or that was attached: absolute.
    file: str = ""  # The transcript, if it is not the agent's first.
    kept: tuple[int, int] | None = None  # Of a compaction, the offsets of the first and the last row that it kept.
    back_to: int = 0  # Of a rewind, the offset of the first row that it dropped.

    def ref(self, path: str, part: Part) -> Ref:
        return Ref(
            path=self.file or path, offset=self.offset, length=self.length, part=part, size=self.size, block=self.block
        )

    def as_change_of(self, path: str) -> Self:
        """Return this shell call as an edit of one of the files that it changed."""
        return replace(self, action="change", path=path)


def rewound_by(entries: Sequence[Entry]) -> dict[int, int]:
    """Map the index of each entry that a rewind took out of the context to the index of that rewind."""
    rewound: dict[int, int] = {}
    for place, rewind in enumerate(entries):
        if rewind.kind != "rewind":
            continue
        for index in reversed(range(place)):
            entry = entries[index]
            if entry.file != rewind.file or entry.offset < rewind.back_to:
                break
            if entry.kind != "tools":  # The system prompt stays.
                rewound.setdefault(index, place)
    return rewound


StepKind = Literal["message", "notice", "text", "thinking", "call", "error", "interrupt"]


class Step(Record, frozen=True, kw_only=True):
    """One message or tool call. A call is open until it has an `output`."""

    kind: StepKind
    at: float
    body: Ref
    summary: str = ""  # Our own words, or after `in_words` an excerpt; and so is `error`.
    digest: int = 0
    tool: str = ""
    id: str = ""
    ended: float | None = None
    output: Ref | None = None
    error: str = ""
    cancelled: bool = False  # It never ran, because a call beside it failed.
    guarded: bool = False  # It never ran, because our guard refused it.

    @classmethod
    def of(cls, entry: Entry, path: str, result: Entry | None = None) -> Self:
        kind, part, summary = _STEPS[entry.kind]
        return cls(
            kind=kind,
            at=entry.at,
            body=entry.ref(path, part),
            summary=summary,
            digest=entry.digest,
            tool=entry.name,
            id=entry.call,
            ended=result.at if result else None,
            output=result.ref(path, "output") if result else None,
            error="error" if result and result.note else "",
            cancelled=result is not None and result.note == "cancelled",
            guarded=result is not None and result.note == "guarded",
        )

    def in_words(self, excerpt: ReadExcerpt) -> Self:
        error = excerpt(self.output) if self.error and self.output else Excerpt()
        return replace(self, summary=self.summary or excerpt(self.body), error=error or self.error)


_STEPS: dict[EntryKind, tuple[StepKind, Part, str]] = {
    "message": ("message", "message", ""),
    "notice": ("notice", "notices", ""),
    "summary": ("notice", "text", "Conversation compacted"),
    "text": ("text", "text", ""),
    "thinking": ("thinking", "text", ""),
    "call": ("call", "input", ""),
    "error": ("error", "error", ""),
    "interrupt": ("interrupt", "text", "Interrupted"),
}


class Trail:
    """One agent's entries. Those of a stored session are fetched when they are first asked for."""

    def __init__(self, path: str, source: str | None, count: int, fetch: Callable[[], Sequence[Entry]]) -> None:
        self.path, self.count, self._fetch = path, count, fetch
        self.source = source  # Whose entries in that file these are the first of. None if they were put together.

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Trail) or (self.path, self.source, self.count) != (
            other.path,
            other.source,
            other.count,
        ):
            return False
        return self.source is not None or self.entries == other.entries

    @cached_property
    def entries(self) -> Sequence[Entry]:
        return self._fetch()[: self.count]

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        results = self._results()
        shown = (e for e in self.entries if e.kind in _STEPS and (e.size or e.kind not in ("text", "thinking")))
        return tuple(Step.of(entry, self.path, results.get(entry.call)) for entry in shown)

    def step_at(self, ref: Ref) -> int | None:
        """The step that has a text in that block."""
        place = ref.path, ref.offset, ref.block
        texts = ((index, text) for index, step in enumerate(self.steps) for text in (step.body, step.output) if text)
        return next((index for index, text in texts if (text.path, text.offset, text.block) == place), None)

    def files(self, action: Action) -> list[str]:
        return list({call.path: None for call, _ in self.file_calls() if call.action == action})

    def file_calls(self) -> list[tuple[Entry, Entry]]:
        """Return the reads and the edits that stand, each with its result. A shell call comes once for each file."""
        on_files = [entry for entry in self.entries if entry.path]
        if not on_files:
            return []
        results = self._results()
        calls = {entry.call: entry for entry in self.entries if entry.kind == "call"}
        undone = {(entry.call, entry.path) for entry in self.entries if entry.kind == "undo"}
        found = []
        for entry in on_files:
            result = results.get(entry.call)
            if result is None or (entry.call, entry.path) in undone:
                continue
            if entry.kind == "call" and not result.note:
                found.append((entry, result))
            elif entry.kind == "shell-edit" and entry.call in calls:  # A command may change a file and then fail.
                found.append((calls[entry.call].as_change_of(entry.path), result))
        return found

    def _results(self) -> dict[str, Entry]:
        return {entry.call: entry for entry in reversed(self.entries) if entry.kind == "result" and entry.call}


NO_TRAIL = Trail("", None, 0, list)
