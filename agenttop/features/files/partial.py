"""A session often sees only parts of a file. Such a text has a placeholder for each line that was not seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import takewhile

from agenttop.model.edit import UNSEEN, Hunk


def is_whole(text: str | None) -> bool:
    return text is not None and UNSEEN not in text


def seen_lines(text: str | None) -> dict[int, str]:
    """Return the lines that were seen, by their index."""
    lines = text.split("\n") if text is not None else []
    return {index: line for index, line in enumerate(lines) if line != UNSEEN}


def differ(one: str, other: str) -> bool:
    """Say whether the two cannot be parts of the same text."""
    pairs = zip(one.split("\n"), other.split("\n"), strict=False)
    return any(a != b and UNSEEN not in (a, b) for a, b in pairs)


def updated(earlier: str | None, later: str) -> str:
    """Add what was seen later. If that shows that the file has changed, what was seen earlier is dropped."""
    if earlier is None or is_whole(later) or differ(earlier, later):
        return later
    has_end = not (earlier.endswith(UNSEEN) and later.endswith(UNSEEN))
    return text_of(seen_lines(earlier) | seen_lines(later), has_end)


def text_of(lines: Mapping[int, str], has_end: bool = False) -> str:
    """Join lines that are given by their index. Unless the last is the file's last, a placeholder follows it."""
    count = max(lines, default=-1) + (1 if has_end else 2)
    return "\n".join(lines.get(index, UNSEEN) for index in range(count))


def trimmed(hunk: Hunk) -> Hunk | None:
    """Cut a hunk's context down to the lines that were seen. Return None if what is left cannot be applied."""
    lead = _context_at_start(hunk.lines)
    tail = _context_at_start(hunk.lines[::-1])
    first = max((index + 1 for index in range(lead) if UNSEEN in hunk.lines[index]), default=0)
    changes_end = len(hunk.lines) - tail
    unseen_after = (index for index in range(changes_end, len(hunk.lines)) if UNSEEN in hunk.lines[index])
    end = next(unseen_after, len(hunk.lines))
    lines = hunk.lines[first:end]
    # Git takes a hunk with no context after it to lie at the end of the file.
    if changes_end == end < len(hunk.lines) or any(UNSEEN in line for line in lines) or hunk.starts is None:
        return None
    return Hunk(lines=lines, starts=(hunk.starts[0] + first, hunk.starts[1] + first))


def _context_at_start(lines: Sequence[str]) -> int:
    return len(list(takewhile(lambda line: line[0] in " \\", lines)))
