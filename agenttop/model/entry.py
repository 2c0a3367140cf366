"""Entries record what entered an agent's context, in order. Its steps, calls and files are views of them."""

import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, Self

from msgspec.structs import replace

from agenttop.model.record import Record
from agenttop.model.text import Excerpt, Part, ReadExcerpt, Ref

# The model writes the first kinds of entry, and is given the second.
_Written = Literal["text", "thinking", "call"]
_Heard = Literal["message", "command", "notice", "result", "interrupt", "halt", "summary", "aside", "setup", "tools"]
# A mark is nothing that a model sees, but part of the order. A "shell-edit" names a file that a shell call changed,
# and an "undo" names a call and the file in which its edit was taken back, or with a note perhaps was.
_Mark = Literal["error", "turn-end", "compaction", "exit", "shell-edit", "rewind", "undo"]
EntryKind = Literal[_Written, _Heard, _Mark]
Action = Literal["", "read", "change", "answer"]
NEVER = sys.maxsize  # The index of an entry that does not come.

# This says which part of an entry is searched, for the kinds that an agent receives as plain input.
RECEIVED_PARTS: dict[EntryKind, Part] = {
    "message": "text",
    "command": "text",
    "notice": "text",
    "summary": "text",
    "aside": "text",
    "result": "output",
    "setup": "attached",
}


class Entry(Record, frozen=True, kw_only=True):
    """An entry is one thing in an agent's transcript, such as a message, a call or a result, without its text."""

    kind: EntryKind
    at: float  # When it was written.
    offset: int  # Where its row starts in the transcript, in bytes.
    length: int  # The length of that row, in bytes.
    size: int = 0  # The size of its text: in characters, or for a call and its result in bytes of JSON.
    block: int = 0  # Which of the row's content blocks it is.
    call: str = ""  # The id of the tool call that it is, or that it belongs to.
    # The note depends on the kind. What the model wrote has its stop reason. A result may have "error", "cancelled"
    # or "guarded", a message "hidden" or "warm-up", and an aside "reminder" or "media".
    note: str = ""
    request: str = ""  # The id of the response that wrote it.
    name: str = ""  # The tool, or the kind of set-up.
    digest: int = 0  # Equal for equal messages, calls or tool definitions, in any process.
    action: Action = ""  # What a call does, where its tool tells.
    path: str = ""  # The absolute path of the file that the action is on, or that was attached.
    file: str = ""  # The transcript, if it is not the agent's first.
    kept: tuple[int, int] | None = None  # For a compaction, the offsets of the first and the last row that it kept.
    back_to: int = 0  # For a rewind, the offset of the first row that it dropped.

    def ref(self, path: str, part: Part) -> Ref:
        """Return where a part of its text lies. `path` is the agent's first transcript."""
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
    """A step is one message or tool call, as the user sees it. A call is open until it has an `output`."""

    kind: StepKind
    at: float
    body: Ref  # The message, or the call's input.
    summary: str = ""  # This and `error` hold our own words, until `with_excerpts` puts excerpts there.
    digest: int = 0  # It is equal for equal messages or calls.
    tool: str = ""
    id: str = ""  # The id of the call.
    ended: float | None = None  # When the result came.
    output: Ref | None = None
    error: str = ""  # It is empty unless the call failed.
    cancelled: bool = False  # It never ran, because a call beside it failed.
    guarded: bool = False  # It never ran, because our guard refused it.

    @classmethod
    def of(cls, entry: Entry, path: str, result: Entry | None = None) -> Self:
        """Make the step for an entry in the transcript at `path`. A call that has ended comes with its result."""
        kind, part, summary = _STEPS[entry.kind]
        result_note = result.note if result else ""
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
            error="error" if result_note else "",
            cancelled=result_note == "cancelled",
            guarded=result_note == "guarded",
        )

    def with_excerpts(self, excerpt: ReadExcerpt) -> Self:
        """Return the step with excerpts of the transcript as its summary and error."""
        error = excerpt(self.output) if self.error and self.output else Excerpt()
        return replace(self, summary=self.summary or excerpt(self.body), error=error or self.error)


# These kinds of entry are steps. Each has its kind of step, the part that is its body, and any fixed summary.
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


def _is_step(entry: Entry) -> bool:
    if entry.kind in ("text", "thinking"):
        return entry.size != 0
    return entry.kind in _STEPS


class Trail:
    """A trail holds one agent's entries. Those of a stored session are fetched when they are first asked for."""

    def __init__(
        self, path: str, source: str | None, count: int, fetch: Callable[[], Sequence[Entry]], is_on_disk: bool = False
    ) -> None:
        self.path = path
        # The trail is the first `count` entries of this owner in the file. It is None if they were put together.
        self.source = source
        self.count = count
        self._fetch = fetch
        self._is_on_disk = is_on_disk

    def __eq__(self, other: object) -> bool:
        """Compare without fetching the entries, where the file and the count settle what they are."""
        if not isinstance(other, Trail):
            return False
        if (self.path, self.source, self.count) != (other.path, other.source, other.count):
            return False
        return self.source is not None or self.entries == other.entries

    @property
    def needs_reading(self) -> bool:
        """Say whether asking for the entries would open a file."""
        return self._is_on_disk and "entries" not in vars(self)

    @cached_property
    def entries(self) -> Sequence[Entry]:
        return self._fetch()[: self.count]

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        results = self._results()
        return tuple(Step.of(entry, self.path, results.get(entry.call)) for entry in self.entries if _is_step(entry))

    def step_at(self, ref: Ref) -> int | None:
        """Return the index of the step that has a text in the same block as `ref`."""
        place = (ref.path, ref.offset, ref.block)
        for index, step in enumerate(self.steps):
            for text in (step.body, step.output):
                if text and (text.path, text.offset, text.block) == place:
                    return index
        return None

    def files(self, action: Action) -> list[str]:
        """Return the files that the agent read, or that it changed, each once."""
        return list(dict.fromkeys(call.path for call, _ in self.file_calls() if call.action == action))

    def file_calls(self) -> list[tuple[Entry, Entry]]:
        """Return the reads and the edits that stand, each with its result. A shell call comes once for each file."""
        on_files = [entry for entry in self.entries if entry.path]
        if not on_files:
            return []
        results = self._results()
        calls = {entry.call: entry for entry in self.entries if entry.kind == "call"}
        undone = {(entry.call, entry.path) for entry in self.entries if entry.kind == "undo" and not entry.note}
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

    def perhaps_undone(self) -> set[tuple[str, str]]:
        """Return the call and the file of each edit that a rewind may or may not have taken back."""
        return {(entry.call, entry.path) for entry in self.entries if entry.kind == "undo" and entry.note}

    def _results(self) -> dict[str, Entry]:
        """Map each call's id to its first result."""
        return {entry.call: entry for entry in reversed(self.entries) if entry.kind == "result" and entry.call}


NO_TRAIL = Trail("", None, 0, list)
