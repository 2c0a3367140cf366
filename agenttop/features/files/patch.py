"""This module writes a run's edits as one patch. What could not be applied stands in it as a comment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from agenttop.features.files import partial
from agenttop.features.files.diffs import EditOutcome
from agenttop.features.files.history import FileAccess, FileHistory, in_order
from agenttop.features.files.hunks import hunks_between
from agenttop.features.files.rows import SHELL_NOTE
from agenttop.model.agent import Agent
from agenttop.model.edit import Diff, Hunk
from agenttop.model.paths import within
from agenttop.model.session import Session
from agenttop.sessions.bodies import read_body
from agenttop.text import words
from agenttop.text.safe import one_line, safe


class Patch:
    """A patch yields its lines, and counts as it goes the edits that are not exact."""

    def __init__(self, session: Session, zone: tzinfo | None) -> None:
        self._session = session
        self._zone = zone
        self._texts: dict[str, str | None] = {}  # This is what each file holds once the patch so far is applied.
        self._behind: set[str] = set()  # An edit of each of these files was left out.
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
        for touch in in_order(relevant):
            outcome = histories[touch.call.path].take(touch)
            if outcome and touch.agent in subtree:
                self.edits += 1
                yield from self._edit_lines(touch, outcome)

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
        if gap:
            yield f"# Something else had changed {name} meanwhile, as the next edit shows."
            yield from _unified(name, gap)
        yield title
        if doubt := self._doubt(path, diff, gap):
            self.in_doubt += 1
            yield f"# May not apply: {doubt}."
        self._behind.discard(path)
        creates = diff.creates and path not in self._texts
        yield from _unified(name, diff.hunks, creates, diff.deletes)
        self._texts[path] = outcome.after
        if diff.deletes:
            del self._texts[path]

    def _doubt(self, path: str, diff: Diff, gap: list[Hunk] | None) -> str:
        """Say why an edit that is printed may not be exact."""
        if diff.is_guessed:
            return "the transcript does not say whether some lines are indented with tabs or spaces"
        if path in self._behind and not gap:
            return "an earlier edit of this file is left out"
        if gap is None:
            return "something else had changed this file meanwhile, and how is not recorded"
        return ""


def _gap(last_text: str | None, before: str | None) -> list[Hunk] | None:
    """Return what something else changed between two edits, or None if it changed what is not recorded."""
    if last_text is None or before is None:
        return []
    if partial.is_whole(last_text) and partial.is_whole(before):
        return hunks_between(last_text, before)
    if partial.differ(last_text, before):
        return None
    return []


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
