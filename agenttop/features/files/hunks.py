"""This module compares two texts line by line, and writes their differences as the hunks of a unified diff."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from agenttop.model.edit import NO_NEWLINE, Hunk

_CONTEXT_LINES = 3
_MOST_LINE_PAIRS = 4_000_000  # With more pairs to compare, the whole part that differs counts as replaced.


class Difference(NamedTuple):
    """One slice of the old lines became one slice of the new."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def hunks_between(before: str, after: str) -> list[Hunk]:
    """Return the hunks that lead from one text to the other."""
    old = _lines(before)
    new = _lines(after)
    return _hunks(old, new, _differences(old, new))


def hunks_like(recorded: Sequence[Hunk], before: str, after: str) -> list[Hunk] | None:
    """Return hunks that change the same lines as the recorded ones, but are spelt as in the texts.

    Return None unless the recorded ones lead from the one text to the other.
    """
    old = _lines(before)
    new = _lines(after)
    differences: list[Difference] = []
    for hunk in recorded:
        in_hunk = _differences_in(hunk, old, new)
        if in_hunk is None:
            return None
        differences += in_hunk
    if not _is_rest_same(differences, old, new):
        return None
    return _hunks(old, new, differences)


def _differences_in(hunk: Hunk, old: list[str], new: list[str]) -> list[Difference] | None:
    """Return None unless the hunk's old side is in the old lines, white space aside."""
    old_number, new_number = hunk.starts or (0, 0)
    old_start = max(0, old_number - 1)
    new_start = max(0, new_number - 1)
    differences = []
    text_lines = [line for line in hunk.lines if line[0] != "\\"]
    for is_context, group in groupby(text_lines, key=lambda line: line[0] == " "):
        run = list(group)
        old_side = [line[1:].strip() for line in run if line[0] != "+"]
        old_end = old_start + len(old_side)
        new_end = new_start + sum(line[0] != "-" for line in run)
        if new_end > len(new) or old_side != list(map(str.strip, old[old_start:old_end])):
            return None
        if not is_context:
            differences.append(Difference(old_start, old_end, new_start, new_end))
        old_start = old_end
        new_start = new_end
    return differences


def _is_rest_same(differences: list[Difference], old: list[str], new: list[str]) -> bool:
    """Say whether the differences are in order, and all the lines between them are the same in both texts."""
    old_index = 0
    new_index = 0
    end_of_file = Difference(len(old), len(old), len(new), len(new))
    for difference in [*differences, end_of_file]:
        if difference.old_start < old_index or difference.new_start < new_index:
            return False
        if old[old_index : difference.old_start] != new[new_index : difference.new_start]:
            return False
        old_index = difference.old_end
        new_index = difference.new_end
    return True


def _hunks(old: list[str], new: list[str], differences: Iterable[Difference]) -> list[Hunk]:
    hunks = []
    for group in _near_each_other(differences):
        first = group[0]
        context = min(_CONTEXT_LINES, first.old_start)
        position = first.old_start - context  # The old lines before this one are dealt with.
        starts = (position + 1, first.new_start - context + 1)
        lines: list[str] = []
        for difference in group:
            lines += _marked(" ", old[position : difference.old_start])
            lines += _marked("-", old[difference.old_start : difference.old_end])
            lines += _marked("+", new[difference.new_start : difference.new_end])
            position = difference.old_end
        lines += _marked(" ", old[position : position + _CONTEXT_LINES])
        hunks.append(Hunk(lines=lines, starts=starts))
    return hunks


def _near_each_other(differences: Iterable[Difference]) -> list[list[Difference]]:
    """Group the differences whose context would touch, since they share a hunk."""
    groups: list[list[Difference]] = []
    previous_end = 0
    for difference in differences:
        if not groups or difference.old_start - previous_end > 2 * _CONTEXT_LINES:
            groups.append([])
        groups[-1].append(difference)
        previous_end = difference.old_end
    return groups


def _differences(old: list[str], new: list[str]) -> Iterator[Difference]:
    """Compare only what lies between the lines that the two share at their start and at their end."""
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old = old[head : len(old) - tail]
    new = new[head : len(new) - tail]
    if 1 < len(old) * len(new) <= _MOST_LINE_PAIRS:
        from difflib import SequenceMatcher

        for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if kind != "equal":
                yield Difference(head + old_start, head + old_end, head + new_start, head + new_end)
    elif old or new:
        yield Difference(head, head + len(old), head, head + len(new))


def _shared_start(old: list[str], new: list[str]) -> int:
    for index, (old_line, new_line) in enumerate(zip(old, new, strict=False)):
        if old_line != new_line:
            return index
    return min(len(old), len(new))


def _lines(text: str) -> list[str]:
    """Split a text. A last line that has no newline gets one as a flag, so that it differs from one that has."""
    *lines, last = text.split("\n")
    if last:
        lines.append(f"{last}\n")
    return lines


def _marked(mark: str, lines: list[str]) -> list[str]:
    """Put the mark before each line, and turn the flag that `_lines` sets into a diff's own note."""
    marked = [mark + line for line in lines]
    if marked and marked[-1].endswith("\n"):
        marked[-1] = marked[-1].removesuffix("\n")
        marked.append(NO_NEWLINE)
    return marked
