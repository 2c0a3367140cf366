"""This module makes a unified diff that never shows a private line, such as one with a token, even as context."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

_CONTEXT_LINES = 3


class WouldDisclose(ValueError):
    """No diff that `git apply` takes can make this change without showing a private line."""

    def __init__(self) -> None:
        super().__init__("a diff would show lines that may hold a secret")


class _DiffLine(NamedTuple):
    """A row is one line of the diff, which may or may not be shown."""

    mark: Literal[" ", "-", "+"]
    text: str
    old_index: int  # How many lines of the old text come before this row.
    new_index: int
    is_private: bool


def hunks(old: Sequence[str], new: Sequence[str], private: Collection[int]) -> list[str]:
    """Return the diff's lines after its header, or raise WouldDisclose. `private` holds indexes into `old`."""
    rows = list(_rows(old, new, private))
    shown = _shown(rows)
    lines: list[str] = []
    for is_shown, indexes in groupby(range(len(rows)), shown.__contains__):
        if not is_shown:
            continue
        hunk = [rows[index] for index in indexes]
        # Git takes a hunk with no context after it to belong at the end of the file.
        if hunk[-1].mark != " " and hunk[-1] is not rows[-1]:
            raise WouldDisclose
        lines.append(_header(hunk))
        lines.extend(_line(row) for row in hunk)
    return lines


def _rows(old: Sequence[str], new: Sequence[str], private: Collection[int]) -> Iterator[_DiffLine]:
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            for index in range(old_start, old_end):
                yield _DiffLine(" ", old[index], index, new_start + index - old_start, index in private)
            continue
        for index in range(old_start, old_end):
            if index in private:
                raise WouldDisclose
            yield _DiffLine("-", old[index], index, new_start, False)
        for index in range(new_start, new_end):
            yield _DiffLine("+", new[index], old_end, index, False)


def _shown(rows: Sequence[_DiffLine]) -> set[int]:
    """Return the indexes of the changed rows and their context, which ends at the first private line."""
    changed = [index for index, row in enumerate(rows) if row.mark != " "]
    shown = set(changed)
    for start in changed:
        for direction in (-1, 1):
            for distance in range(1, _CONTEXT_LINES + 1):
                index = start + direction * distance
                if not 0 <= index < len(rows) or rows[index].is_private:
                    break
                shown.add(index)
    return shown


def _header(hunk: Sequence[_DiffLine]) -> str:
    old = _span(hunk[0].old_index, sum(row.mark != "+" for row in hunk))
    new = _span(hunk[0].new_index, sum(row.mark != "-" for row in hunk))
    return f"@@ -{old} +{new} @@\n"


def _span(index: int, count: int) -> str:
    """An empty span is numbered by the line before it."""
    return f"{index + 1},{count}" if count else f"{index},0"


def _line(row: _DiffLine) -> str:
    if row.text.endswith("\n"):
        return row.mark + row.text
    return f"{row.mark}{row.text}\n\\ No newline at end of file\n"
