"""A run's edits as one patch. What could not be applied stands in it as a comment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from agenttop.features.files import partial
from agenttop.features.files.diffs import EditOutcome, hunks_between
from agenttop.features.files.history import FileAccess, FileHistory, in_order
from agenttop.features.files.rows import SHELL_NOTE
from agenttop.model.agent import Agent
from agenttop.model.edit import Diff, Hunk
from agenttop.model.paths import within
from agenttop.model.session import Session
from agenttop.sessions.bodies import read_body
from agenttop.text import words
from agenttop.text.safe import one_line, safe


class Patch:
    def __init__(self, session: Session, zone: tzinfo | None) -> None:
        self._session, self._zone = session, zone
        self._texts: dict[str, str | None] = {}  # What each file holds once the patch so far is applied.
        self._behind: set[str] = set()  # Files of which an edit was left out.
        self.edits = 0
        self.left_out = 0
        self.in_doubt = 0  # These are printed, but may not apply.

    def lines(self, touches: dict[str, list[FileAccess]], root: Agent) -> Iterator[str]:
        inside = {agent.id for agent in self._session.subtree(root)}
        changed = {path for path, its in touches.items() if any(t.is_edit and t.agent in inside for t in its)}
        histories = {path: FileHistory(read_body) for path in changed}
        if changed:
            yield f"# {SHELL_NOTE}"
        for touch in in_order([touch for path, its in touches.items() if path in changed for touch in its]):
            if (outcome := histories[touch.call.path].take(touch)) and touch.agent in inside:
                self.edits += 1
                yield from self._edit(touch, outcome)

    def _edit(self, touch: FileAccess, outcome: EditOutcome) -> Iterator[str]:
        path, diff = touch.call.path, outcome.diff
        name = within(self._session.cwd or "", path)
        who = self._session.agents[touch.agent].description
        title = one_line(f"# {words.clock(touch.call.at, self._zone)} {touch.call.name} {name}, by {who}")
        gap = _gap(self._texts.get(path), outcome.before)
        if obstacle := _obstacle(path, name, diff, gap or []):
            self.left_out += 1
            self._behind.add(path)
            yield title
            yield f"# Cannot be applied: {obstacle}."
            yield from (f"# {_shown(line)}" for hunk in diff.hunks for line in (_head(hunk), *hunk.lines))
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


def _gap(held: str | None, before: str | None) -> list[Hunk] | None:
    """Return what something else changed between two edits, or None if it changed what is not recorded."""
    if held is None or before is None:
        return []
    if partial.is_whole(held) and partial.is_whole(before):
        return hunks_between(held, before)
    return None if partial.differ(held, before) else []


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
    end = "\t" * (" " in name)  # Or `patch` takes the name to end at the space.
    # Only an empty file needs git's own header, whose paths are not from the current folder but from the repository's.
    if creates and not hunks:
        yield from (f"diff --git a/{name} b/{name}", "new file mode 100644")
    if hunks:
        yield "--- /dev/null" if creates else f"--- a/{name}{end}"
        yield "+++ /dev/null" if deletes else f"+++ b/{name}{end}"
    for hunk in hunks:
        yield from (_head(hunk), *hunk.lines)


def _head(hunk: Hunk) -> str:
    if hunk.starts is None:
        return "@@"
    old, new = (hunk.count(" ") + hunk.count(mark) for mark in "-+")
    return f"@@ -{hunk.starts[0] if old else 0},{old} +{hunk.starts[1] if new else 0},{new} @@"


def _is_text(hunks: Sequence[Hunk]) -> bool:
    """The breaks that `safe` would only respell do no harm to a terminal."""
    text = "\n".join([line.removesuffix("\r") for hunk in hunks for line in hunk.lines])
    text = text.replace("\u2028", "").replace("\u2029", "")
    return safe(text) == text


def _shown(line: str) -> str:
    return safe(line.removesuffix("\r")).replace("\n", " ")
