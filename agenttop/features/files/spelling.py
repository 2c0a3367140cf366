"""Claude Code records a file's text without its CRLF line ends, and often without its byte order mark.

An edit keeps both, so the file as it lies on this machine shows them, before the run or after it.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

from agenttop.model.edit import NO_NEWLINE, Hunk
from agenttop.model.record import Record

BYTE_ORDER_MARK = "\ufeff"
_MOST_BYTES = 10_000_000


class Spelling(Record, frozen=True, kw_only=True):
    """A spelling is what a file's bytes have that its recorded text may lack."""

    has_mark: bool = False
    has_crlf: bool = False
    has_lf: bool = False  # Some line ends in a bare LF.

    def respelt(self, hunks: Sequence[Hunk]) -> list[Hunk] | None:
        """Return the hunks as they apply to the file's bytes, or None if that cannot be known."""
        if self.has_crlf and self.has_lf:
            return None
        respelt = []
        for hunk in hunks:
            lines = _with_crlf(hunk.lines) if self.has_crlf else hunk.lines
            if self.has_mark and _lacks_mark(hunk):
                if lines[0][0] != " ":  # The first line changed, and the mark may have gone with it.
                    return None
                lines = [f" {BYTE_ORDER_MARK}{lines[0][1:]}", *lines[1:]]
            respelt.append(Hunk(lines=lines, starts=hunk.starts))
        return respelt


def spelling_on_disk(path: str) -> Spelling:
    """A file that is not on this machine is taken to be as it was recorded."""
    if not os.path.isfile(path):
        return Spelling()
    try:
        with open(path, "rb") as file:
            data = file.read(_MOST_BYTES)
    except OSError:
        return Spelling()
    return _spelling_of(data)


def spelling_of_new_file(hunks: Sequence[Hunk]) -> Spelling:
    """The call that makes a file has its true text."""
    lines = [line for hunk in hunks for line in hunk.lines]
    text = "".join(f"{line[1:]}\n" for line in lines)
    return _spelling_of(text.removesuffix(f"\n{NO_NEWLINE[1:]}\n").encode(errors="replace"))


def _spelling_of(data: bytes) -> Spelling:
    crlf_count = data.count(b"\r\n")
    return Spelling(
        has_mark=data.startswith(BYTE_ORDER_MARK.encode()),
        has_crlf=crlf_count > 0,
        has_lf=data.count(b"\n") > crlf_count,
    )


def _with_crlf(lines: list[str]) -> list[str]:
    ended = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        has_no_end = NO_NEWLINE in (line, following)
        ended.append(line if has_no_end else line.removesuffix("\r") + "\r")
    return ended


def _lacks_mark(hunk: Hunk) -> bool:
    """Say whether a hunk starts at the file's first line, and has that line without the mark."""
    is_at_top = hunk.starts is not None and hunk.starts[0] <= 1
    return is_at_top and not any(line[1:].startswith(BYTE_ORDER_MARK) for line in hunk.lines)
