"""This module writes a run's edits as one patch. What could not be applied stands in it as a comment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from agenttop.claude.edits import read_an_empty_file, writes_whole_file
from agenttop.features.files import partial
from agenttop.features.files.diffs import EditOutcome
from agenttop.features.files.history import FileAccess, FileHistory, in_order
from agenttop.features.files.hunks import hunks_between
from agenttop.features.files.rows import SHELL_NOTE
from agenttop.features.files.spelling import BYTE_ORDER_MARK, Spelling, spelling_of_new_file, spelling_on_disk
from agenttop.model.agent import Agent
from agenttop.model.edit import Diff, Hunk
from agenttop.model.paths import within
from agenttop.model.session import Session
from agenttop.sessions.bodies import read_body
from agenttop.text import words
from agenttop.text.safe import one_line, safe


class EditsPatch:
    """A patch yields its lines, and counts as it goes the edits that are not exact."""

    def __init__(self, session: Session, zone: tzinfo | None) -> None:
        self._session = session
        self._zone = zone
        self._texts: dict[str, str | None] = {}  # This is what each file holds once the patch so far is applied.
        self._behind: set[str] = set()  # An edit of each of these files was left out.
        self._spellings: dict[str, Spelling] = {}
        self._first_reads: dict[str, FileAccess] = {}  # Each of these files was there before the patch made it.
        self._perhaps_undone = session.main.work.trail.perhaps_undone()
        self.edits = 0
        self.left_out = 0
        self.in_doubt = 0  # These are printed, but may not apply.

    def lines(self, touches_by_path: dict[str, list[FileAccess]], root: Agent) -> Iterator[str]:
        """Yield the subtree's edits in order. Other agents' reads and edits help to place them."""
        subtree = {agent.id for agent in self._session.subtree(root)}
        histories = {}
        relevant: list[FileAccess] = []
        for path, touches in touches_by_path.items():
            if any(touch.is_edit and touch.agent in subtree for touch in touches):
                histories[path] = FileHistory(read_body)
                relevant += touches
        if histories:
            yield f"# {SHELL_NOTE}"
        self._note_first_reads(touches_by_path)
        for touch in in_order(relevant):
            outcome = histories[touch.call.path].take(touch)
            if outcome and touch.agent in subtree:
                self.edits += 1
                yield from self._edit_lines(touch, outcome)

    def _note_first_reads(self, touches_by_path: dict[str, list[FileAccess]]) -> None:
        for path, touches in touches_by_path.items():
            if touches and not touches[0].is_edit:
                self._first_reads[path] = touches[0]

    def _edit_lines(self, touch: FileAccess, outcome: EditOutcome) -> Iterator[str]:
        path = touch.call.path
        diff = outcome.diff
        name = within(self._session.cwd or "", path)
        who = self._session.agents[touch.agent].description
        title = one_line(f"# {words.clock(touch.call.at, self._zone)} {touch.call.name} {name}, by {who}")
        gap = _gap(self._texts.get(path), outcome.before)
        if obstacle := _obstacle(path, name, diff, gap or []):
            self.left_out += 1
            self._behind.add(path)
            yield title
            yield f"# Cannot be applied: {obstacle}."
            yield from map(_as_comment, _hunk_lines(diff.hunks))
            return
        yield from self._applicable_lines(touch, outcome, name, title, gap)

    def _applicable_lines(
        self, touch: FileAccess, outcome: EditOutcome, name: str, title: str, gap: list[Hunk] | None
    ) -> Iterator[str]:
        path = touch.call.path
        diff = outcome.diff
        spelling = self._spelling_of(path, diff)
        if gap:
            yield f"# Something else had changed {name} meanwhile, as the next edit shows."
            yield from _unified(name, spelling.respelt(gap) or gap)
        yield title
        first_read = self._first_reads.pop(path, None)
        doubt = self._doubt(touch, diff, gap) or _creation_doubt(diff, first_read)
        doubt = doubt or _spelling_doubt(touch, spelling, [*(gap or []), *diff.hunks])
        if doubt:
            self.in_doubt += 1
            yield f"# May not apply: {doubt}."
        self._behind.discard(path)
        creates = diff.creates and path not in self._texts and not first_read
        yield from _unified(name, spelling.respelt(diff.hunks) or diff.hunks, creates, diff.deletes)
        self._texts[path] = outcome.after
        if diff.deletes:
            del self._texts[path]

    def _spelling_of(self, path: str, diff: Diff) -> Spelling:
        """A file that the patch itself makes is spelt as the patch has it."""
        if diff.creates:
            self._spellings[path] = spelling_of_new_file(diff.hunks)
        elif path not in self._spellings:
            self._spellings[path] = spelling_on_disk(path)
        return self._spellings[path]

    def _doubt(self, touch: FileAccess, diff: Diff, gap: list[Hunk] | None) -> str:
        """Say why an edit that is printed may not be exact."""
        path = touch.call.path
        if (touch.call.call, path) in self._perhaps_undone:
            return "a /rewind went back over this edit, and whether it restored the code is not recorded"
        if diff.is_guessed:
            return "the transcript does not say whether some lines are indented with tabs or spaces"
        if path in self._behind and not gap:
            return "an earlier edit of this file is left out"
        if gap is None:
            return "something else had changed this file meanwhile, and how is not recorded"
        return ""


def _creation_doubt(diff: Diff, first_read: FileAccess | None) -> str:
    if diff.creates and first_read and not read_an_empty_file(first_read.step, read_body):
        return "the file was there before, and how it went is not recorded"
    return ""


def _spelling_doubt(touch: FileAccess, spelling: Spelling, hunks: Sequence[Hunk]) -> str:
    """Unlike an edit, a Write need not keep a file's line ends or its byte order mark."""
    rewrites = writes_whole_file(touch.call.name) and any(hunk.count(" ") or hunk.count("-") for hunk in hunks)
    if spelling.respelt(hunks) is None or (rewrites and (spelling.has_crlf or spelling.has_mark)):
        return "the file has CRLF line ends or a byte order mark, and what became of them is not recorded"
    return ""


def _gap(last_text: str | None, before: str | None) -> list[Hunk] | None:
    """Return what something else changed between two edits, or None if it changed what is not recorded."""
    if last_text is None or before is None:
        return []
    last_text = _as_read(last_text)
    before = _as_read(before)
    if partial.is_whole(last_text) and partial.is_whole(before):
        return hunks_between(last_text, before)
    if partial.differ(last_text, before):
        return None
    return []


def _as_read(text: str) -> str:
    """Return a text as Read shows it, since only some records keep the rest."""
    return text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n")


def _obstacle(path: str, name: str, diff: Diff, gap: list[Hunk]) -> str:
    """Say why an edit cannot be part of the patch."""
    if diff.lacks:
        return diff.lacks
    if name == path:
        return "it lies outside the session's folder"
    if not (name.isprintable() and _is_text([*gap, *diff.hunks])):
        return "it holds control characters"
    return ""


def _unified(name: str, hunks: Sequence[Hunk], creates: bool = False, deletes: bool = False) -> Iterator[str]:
    """Yield one file's part of a unified diff."""
    # Only an empty file needs git's own header, whose paths are not from the current folder but from the repository's.
    if creates and not hunks:
        yield f"diff --git a/{name} b/{name}"
        yield "new file mode 100644"
    if not hunks:
        return
    if " " in name:
        name += "\t"  # Without it, `patch` takes the name to end at the space.
    yield "--- /dev/null" if creates else f"--- a/{name}"
    yield "+++ /dev/null" if deletes else f"+++ b/{name}"
    yield from _hunk_lines(hunks)


def _hunk_lines(hunks: Sequence[Hunk]) -> Iterator[str]:
    for hunk in hunks:
        yield _header(hunk)
        yield from hunk.lines


def _header(hunk: Hunk) -> str:
    if hunk.starts is None:
        return "@@"
    old_start, new_start = hunk.starts
    old_range = _line_range(old_start, hunk.count(" ") + hunk.count("-"))
    new_range = _line_range(new_start, hunk.count(" ") + hunk.count("+"))
    return f"@@ -{old_range} +{new_range} @@"


def _line_range(start: int, count: int) -> str:
    return f"{start},{count}" if count else "0,0"


def _is_text(hunks: Sequence[Hunk]) -> bool:
    """Say whether the hunks are safe to print. The breaks that `safe` would only respell do a terminal no harm."""
    text = "\n".join([line.removesuffix("\r") for hunk in hunks for line in hunk.lines])
    text = text.replace("\u2028", "").replace("\u2029", "")
    return safe(text) == text


def _as_comment(line: str) -> str:
    return "# " + safe(line.removesuffix("\r")).replace("\n", " ")
