"""An edit as a diff. Line numbers and counts are given only where they follow from the transcript."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from msgspec.structs import replace

from agenttop.features.files import partial
from agenttop.features.files.indentation import restored
from agenttop.model.edit import NO_NEWLINE, Diff, Edit, Hunk, Replacement
from agenttop.model.record import Record

_CONTEXT = 3
_MOST_PAIRS = 4_000_000  # Of lines to compare. Beyond that, the part that differs counts as replaced.

_Difference = tuple[int, int, int, int]  # The old lines from and to, and the new.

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
    """`known` is what was last seen of the file, and `ever_seen` has the lines of all its earlier states."""
    if edit is None:
        return EditOutcome(diff=Diff(lacks=_GONE))
    if edit.is_cell:
        hunks = _unplaced(edit.before or "", edit.content or "")
        return EditOutcome(diff=_counted(hunks, lacks=_CELL, knows_removed=edit.before is not None))
    before = known if edit.before is None else edit.before
    if edit.hunks is not None:
        return _in_whole_text(edit, edit.hunks, before) or _from_record(edit, edit.hunks, before, ever_seen)
    if before is not None and (outcome := _from_call(edit, before)):
        return outcome
    if edit.content is not None:
        diff = _counted(_unplaced("", edit.content), lacks=_OVERWRITTEN, knows_removed=False)
        return EditOutcome(diff=diff, after=edit.content)
    hunks = [hunk for swap in edit.swaps for hunk in _unplaced(swap.old, swap.new)]
    is_uncounted = any(swap.everywhere for swap in edit.swaps)
    return EditOutcome(diff=Diff(hunks=hunks, lacks=_UNCOUNTED) if is_uncounted else _counted(hunks, lacks=_UNPLACED))


def hunks_between(before: str, after: str) -> list[Hunk]:
    old, new = _lines(before), _lines(after)
    return _hunks(old, new, _differences(old, new))


def _hunks(old: list[str], new: list[str], differences: Iterable[_Difference]) -> list[Hunk]:
    hunks: list[Hunk] = []
    shown = 0  # The old lines before this one are dealt with.
    for start, end, new_start, new_end in differences:
        if not hunks or start - shown > 2 * _CONTEXT:
            if hunks:
                hunks[-1].lines.extend(_marked(" ", old[shown : shown + _CONTEXT]))
            shown = max(0, start - _CONTEXT)
            hunks.append(Hunk(lines=[], starts=(shown + 1, new_start - (start - shown) + 1)))
        for mark, lines in ((" ", old[shown:start]), ("-", old[start:end]), ("+", new[new_start:new_end])):
            hunks[-1].lines.extend(_marked(mark, lines))
        shown = end
    if hunks:
        hunks[-1].lines.extend(_marked(" ", old[shown : shown + _CONTEXT]))
    return hunks


def _from_call(edit: Edit, before: str) -> EditOutcome | None:
    """A text that is replaced once has one match in the file, so the part that holds it is enough."""
    needs_whole = edit.content is not None or any(swap.everywhere for swap in edit.swaps)
    if needs_whole and not partial.is_whole(before):
        return None
    after = _result(edit, before)
    if after is None:
        return None
    hunks = hunks_between(before, after)
    if not partial.is_whole(before):
        usable = [cut for hunk in hunks if (cut := partial.trimmed(hunk))]
        if len(usable) < len(hunks):
            return None
        hunks = usable
    return EditOutcome(diff=_counted(hunks, creates=edit.creates), before=before, after=after)


def _in_whole_text(edit: Edit, hunks: list[Hunk], before: str | None) -> EditOutcome | None:
    """Where the whole text is known, Claude Code's diff only has to say which lines changed."""
    if before is None or not partial.is_whole(before) or (after := _result(edit, before)) is None:
        return None
    old, new = _lines(before), _lines(after)
    differences = _differences_in(hunks, old, new)
    if differences is None and edit.before is None:
        return None
    hunks = _hunks(old, new, _differences(old, new) if differences is None else differences)
    return EditOutcome(diff=_counted(hunks), before=before, after=after)


def _from_record(edit: Edit, hunks: list[Hunk], before: str | None, ever_seen: Iterable[str]) -> EditOutcome:
    true = restored(edit, hunks, before, ever_seen)
    diff = replace(_counted(true.hunks, creates=edit.creates), deletes=edit.deletes, is_guessed=not true.is_exact)
    after = true.after if edit.content is None else edit.content
    return EditOutcome(diff=diff, before=true.before, after=None if edit.deletes else after)


def _differences_in(hunks: Sequence[Hunk], old: list[str], new: list[str]) -> list[_Difference] | None:
    """None unless the hunks lead from the one text to the other."""
    found: list[_Difference] = []
    for hunk in hunks:
        start, new_start = (max(0, number - 1) for number in hunk.starts or (0, 0))
        for is_same, run in groupby((line for line in hunk.lines if line[0] != "\\"), lambda line: line[0] == " "):
            lines = list(run)
            was = [line[1:].strip() for line in lines if line[0] != "+"]
            end, new_end = start + len(was), new_start + sum([line[0] != "-" for line in lines])
            if was != [line.strip() for line in old[start:end]] or new_end > len(new):
                return None
            if not is_same:
                found.append((start, end, new_start, new_end))
            start, new_start = end, new_end
    edges = pairwise([(0, 0, 0, 0), *found, (len(old), 0, len(new), 0)])
    is_rest_same = all(a[1] <= b[0] and a[3] <= b[2] and old[a[1] : b[0]] == new[a[3] : b[2]] for a, b in edges)
    return found if is_rest_same else None


def _result(edit: Edit, text: str) -> str | None:
    """None if the edit cannot have been made to that text."""
    if edit.content is not None:
        return edit.content
    for swap in edit.swaps:
        matches = text.count(swap.old)
        if not matches or (matches > 1 and not (swap.everywhere and swap.old)):
            return None
        text = text.replace(_taken_out(swap, text), swap.new)
    return text if edit.swaps else None


def _taken_out(swap: Replacement, text: str) -> str:
    """What Claude Code deletes takes the end of its line with it."""
    takes_end = not swap.new and not swap.old.endswith("\n") and f"{swap.old}\n" in text
    return f"{swap.old}\n" if takes_end else swap.old


def _unplaced(old: str, new: str) -> list[Hunk]:
    end = "" if all(text.endswith("\n") for text in (old, new) if text) else "\n"
    return [Hunk(lines=hunk.lines) for hunk in hunks_between(old and old + end, new and new + end)]


def _counted(hunks: list[Hunk], lacks: str = "", creates: bool = False, knows_removed: bool = True) -> Diff:
    added, removed = (sum([hunk.count(mark) for hunk in hunks]) for mark in "+-")
    return Diff(hunks=hunks, added=added, removed=removed if knows_removed else None, creates=creates, lacks=lacks)


def _differences(old: list[str], new: list[str]) -> Iterator[_Difference]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if 1 < len(old) * len(new) <= _MOST_PAIRS:
        from difflib import SequenceMatcher

        for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if kind != "equal":
                yield head + start, head + end, head + new_start, head + new_end
    elif old or new:
        yield head, head + len(old), head, head + len(new)


def _shared_start(old: list[str], new: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _lines(text: str) -> list[str]:
    """A last line that has no end is told apart by one."""
    *lines, last = text.split("\n")
    return [*lines, f"{last}\n"] if last else lines


def _marked(mark: str, lines: list[str]) -> list[str]:
    marked = [mark + line for line in lines]
    return [*marked[:-1], marked[-1][:-1], NO_NEWLINE] if marked and marked[-1].endswith("\n") else marked
