"""Follows one JSON Lines file as it grows, and hands on whole lines."""

import os
from collections.abc import Callable
from zlib import crc32

from msgspec import Struct

from agenttop.claude.transcripts.repair import records_on
from agenttop.claude.values import open_regular, read_at

MAX_LINE_BYTES = 64 << 20
DAMAGED = "damaged line"
TOO_LONG = f"line over {MAX_LINE_BYTES >> 20} MB"
PIECE_BYTES = 512 << 10

_CHECKED_BYTES = 1024

# This is called with `data`, `end` and the file offset of `data`. It takes the lines in `data[:end]`, which spares a
# copy, and returns how many of them were damaged.
TakeLines = Callable[[bytes, int, int], int]


class Rewritten(Exception):
    """What was read before is no longer what the file holds."""


class Tail(Struct, array_like=True, omit_defaults=True, gc=False, kw_only=True):
    """A position in a file, which is always at the start of a line unless `in_long_line` is set."""

    offset: int = 0
    checksum: int | None = None  # It covers the last bytes read, to tell an append from a rewrite.
    skipped: dict[str, int] = {}  # This counts the skipped lines by cause.
    in_long_line: bool = False

    def read(self, path: str, take: TakeLines, piece_bytes: int = PIECE_BYTES) -> bool:
        """Read about one piece, and return True if there may be more. Raises OSError or Rewritten."""
        file, size = open_regular(path)
        try:
            before = self._bytes_before(file)
            if self.checksum is not None and self.checksum != crc32(before):
                raise Rewritten
            data = read_at(file, self.offset, max(0, min(piece_bytes, size - self.offset)))
            line_fills_piece = len(data) == piece_bytes and b"\n" not in data
            if self.in_long_line or line_fills_piece:
                data = self._read_long_line(file, data)
                before = self._bytes_before(file)  # Skipping a line moves the offset.
        finally:
            os.close(file)

        at_end = self.offset + len(data) >= size
        end = _end_of_whole_lines(data, at_end)
        if damaged := take(data, end, self.offset):
            self._count_skipped(DAMAGED, damaged)
        self.offset += end
        last_read = before + data[max(0, end - _CHECKED_BYTES) : end]
        self.checksum = crc32(last_read[-_CHECKED_BYTES:])

        awaits_end_of_line = bool(data) and end == 0
        return not at_end and not awaits_end_of_line and self.offset < size

    def _bytes_before(self, file: int) -> bytes:
        length = min(self.offset, _CHECKED_BYTES)
        return read_at(file, self.offset - length, length) if length else b""

    def _read_long_line(self, file: int, piece: bytes) -> bytes:
        """Return the whole line that `piece` starts. One over the limit is skipped without ever being in memory."""
        length = 0
        while piece and b"\n" not in piece:
            length += len(piece)
            piece = read_at(file, self.offset + length, PIECE_BYTES)
        length += piece.find(b"\n") + 1
        if not self.in_long_line:
            if length <= MAX_LINE_BYTES:
                return read_at(file, self.offset, length)
            self._count_skipped(TOO_LONG, 1)
        self.in_long_line = not piece  # The file ended before the line did.
        self.offset += length
        return b""

    def _count_skipped(self, cause: str, times: int) -> None:
        self.skipped[cause] = self.skipped.get(cause, 0) + times


def _end_of_whole_lines(data: bytes, at_end_of_file: bool) -> int:
    """A last line with no newline is still being written, unless it holds nothing but whole records."""
    end = data.rfind(b"\n") + 1
    if at_end_of_file and data.endswith(b"}"):
        _, has_leftovers = records_on(data[end:])
        if not has_leftovers:
            return len(data)
    return end
