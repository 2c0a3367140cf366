"""This module turns an edit into a diff. Line numbers and counts appear only where the transcript bears them out."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from agenttop.features.files import partial
from agenttop.features.files.hunks import hunks_between, hunks_like
from agenttop.features.files.indentation import restored
from agenttop.model.edit import Diff, Edit, Hunk, Replacement
from agenttop.model.record import Record

# These say what a diff lacks.
_GONE = "the transcript does not say what it changed"
_CELL = "it changes a notebook's cell, and the file around that is not recorded"
_OVERWRITTEN = "what the file held before is not recorded"
_UNPLACED = "where in the file it lies is not recorded"
_UNCOUNTED = "where and how often it matched is not recorded"


class EditOutcome(Record, frozen=True, kw_only=True):
    """The texts are as much of the file as is known, with a placeholder for each other line."""

    diff: Diff
    before: str | None = None
    after: str | None = None


def outcome_of(edit: Edit | None, known: str | None = None, ever_seen: Iterable[str] = ()) -> EditOutcome:
    """Work out what an edit did, from the best evidence that there is.

    `known` is what was last seen of the file, and `ever_seen` has the lines of all its earlier states.
    """
    if edit is None:
        return EditOutcome(diff=Diff(lacks=_GONE))
    if edit.is_cell:
        hunks = _unplaced_hunks(edit.before or "", edit.content or "")
        return EditOutcome(diff=_counted(hunks, lacks=_CELL, knows_removed=edit.before is not None))
    before = known if edit.before is None else edit.before
    if edit.hunks is not None:
        return _from_whole_text(edit, edit.hunks, before) or _from_recorded_diff(edit, edit.hunks, before, ever_seen)
    return _from_call_and_text(edit, before) or _from_call_alone(edit)


def _from_whole_text(edit: Edit, recorded: list[Hunk], before: str | None) -> EditOutcome | None:
    """Where the whole text is known, Claude Code's diff only has to say which lines changed."""
    if before is None or not partial.is_whole(before):
        return None
    after = _text_after(edit, before)
    if after is None:
        return None
    hunks = hunks_like(recorded, before, after)
    if hunks is None:
        if edit.before is None:  # The text is from an earlier step, and the file has changed since.
            return None
        hunks = hunks_between(before, after)
    return EditOutcome(diff=_counted(hunks), before=before, after=after)


def _from_recorded_diff(edit: Edit, recorded: list[Hunk], before: str | None, ever_seen: Iterable[str]) -> EditOutcome:
    """Take Claude Code's diff, with its true indentation."""
    corrected = restored(edit, recorded, before, ever_seen)
    diff = _counted(corrected.hunks, creates=edit.creates)
    diff = replace(diff, deletes=edit.deletes, is_guessed=not corrected.is_exact)
    if edit.deletes:
        after = None
    elif edit.content is not None:
        after = edit.content
    else:
        after = corrected.after
    return EditOutcome(diff=diff, before=corrected.before, after=after)


def _from_call_and_text(edit: Edit, before: str | None) -> EditOutcome | None:
    """Replay the call. A text that is replaced once has one match in the file, so the part that holds it is enough."""
    if before is None:
        return None
    is_whole = partial.is_whole(before)
    needs_whole = edit.content is not None or any(swap.everywhere for swap in edit.replacements)
    if needs_whole and not is_whole:
        return None
    after = _text_after(edit, before)
    if after is None:
        return None
    hunks = []
    for hunk in hunks_between(before, after):
        usable = hunk if is_whole else partial.trimmed(hunk)
        if usable is None:
            return None
        hunks.append(usable)
    return EditOutcome(diff=_counted(hunks, creates=edit.creates), before=before, after=after)


def _from_call_alone(edit: Edit) -> EditOutcome:
    """Show the call's own texts, and say what is not known."""
    if edit.content is not None:
        diff = _counted(_unplaced_hunks("", edit.content), lacks=_OVERWRITTEN, knows_removed=False)
        return EditOutcome(diff=diff, after=edit.content)
    hunks = [hunk for swap in edit.replacements for hunk in _unplaced_hunks(swap.old, swap.new)]
    if any(swap.everywhere for swap in edit.replacements):
        return EditOutcome(diff=Diff(hunks=hunks, lacks=_UNCOUNTED))
    return EditOutcome(diff=_counted(hunks, lacks=_UNPLACED))


def _text_after(edit: Edit, text: str) -> str | None:
    """Apply the edit. Return None if it cannot have been made to that text."""
    if edit.content is not None:
        return edit.content
    if not edit.replacements:
        return None
    for swap in edit.replacements:
        matches = text.count(swap.old)
        may_match_often = swap.everywhere and swap.old
        if matches == 0 or (matches > 1 and not may_match_often):
            return None
        text = text.replace(_taken_out(swap, text), swap.new)
    return text


def _taken_out(swap: Replacement, text: str) -> str:
    """What Claude Code deletes takes the end of its line with it."""
    with_line_end = f"{swap.old}\n"
    if not swap.new and not swap.old.endswith("\n") and with_line_end in text:
        return with_line_end
    return swap.old


def _unplaced_hunks(old: str, new: str) -> list[Hunk]:
    """Return hunks without line numbers, between two pieces of a file."""
    # A piece that stops inside a line is not the file's end, so it must not get the note on a missing newline.
    if any(text and not text.endswith("\n") for text in (old, new)):
        if old:
            old += "\n"
        if new:
            new += "\n"
    return [Hunk(lines=hunk.lines) for hunk in hunks_between(old, new)]


def _counted(hunks: list[Hunk], lacks: str = "", creates: bool = False, knows_removed: bool = True) -> Diff:
    added = sum(hunk.count("+") for hunk in hunks)
    removed = sum(hunk.count("-") for hunk in hunks) if knows_removed else None
    return Diff(hunks=hunks, added=added, removed=removed, creates=creates, lacks=lacks)
