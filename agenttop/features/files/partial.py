"""A session often sees only parts of a file. Such a text has a placeholder for each line that was not seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import takewhile

from agenttop.model.edit import UNSEEN, Hunk


def is_whole(text: str | None) -> bool:
    """Say whether every line of the file was seen."""
    return text is not None and UNSEEN not in text


def seen_lines(text: str | None) -> dict[int, str]:
    """Return the lines that were seen, by their index."""
    if text is None:
        return {}
    return {index: line for index, line in enumerate(text.split("\n")) if line != UNSEEN}


def differ(one: str, other: str) -> bool:
    """Say whether the two cannot be parts of the same text."""
    pairs = zip(one.split("\n"), other.split("\n"), strict=False)
    return any(left != right and UNSEEN not in (left, right) for left, right in pairs)


def updated(earlier: str | None, later: str) -> str:
    """Add what was seen later. If that shows that the file has changed, what was seen earlier is dropped."""
    if earlier is None or is_whole(later) or differ(earlier, later):
        return later
    has_end = not (earlier.endswith(UNSEEN) and later.endswith(UNSEEN))
    return text_of(seen_lines(earlier) | seen_lines(later), has_end)


def text_of(lines: Mapping[int, str], has_end: bool = False) -> str:
    """Join lines that are given by their index. Unless the last is the file's last, a placeholder follows it."""
    count = max(lines, default=-1) + 1
    if not has_end:
        count += 1
    return "\n".join(lines.get(index, UNSEEN) for index in range(count))


def trimmed(hunk: Hunk) -> Hunk | None:
    """Cut a hunk's context down to the lines that were seen. Return None if what is left cannot be applied."""
    if hunk.starts is None:
        return None
    changes_start = _context_at_start(hunk.lines)
    changes_end = len(hunk.lines) - _context_at_start(hunk.lines[::-1])
    unseen = [index for index, line in enumerate(hunk.lines) if UNSEEN in line]
    start = max((index + 1 for index in unseen if index < changes_start), default=0)
    end = min((index for index in unseen if index >= changes_end), default=len(hunk.lines))
    if any(start <= index < end for index in unseen):
        return None
    # Git takes a hunk with no context after it to lie at the end of the file.
    if changes_end == end < len(hunk.lines):
        return None
    old_start, new_start = hunk.starts
    return Hunk(lines=hunk.lines[start:end], starts=(old_start + start, new_start + start))


def _context_at_start(lines: Sequence[str]) -> int:
    """Count the lines before the first one that is added or removed."""
    return len(list(takewhile(lambda line: line[0] in " \\", lines)))
