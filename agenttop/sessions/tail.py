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

_MARK_BYTES = 1024

# Is given `data[:end]` and where that lies in the file, and says how many of its lines were damaged.
Take = Callable[[bytes, int, int], int]


class Rewritten(Exception):
    """What was read before is no longer what the file holds."""


class Tail(Struct, array_like=True, omit_defaults=True, gc=False, kw_only=True):
    offset: int = 0
    mark: int | None = None  # A checksum of the last bytes read, to tell an append from a rewrite.
    skipped: dict[str, int] = {}
    in_long_line: bool = False

    def read(self, path: str, take: Take, piece: int = PIECE_BYTES) -> bool:
        """About one piece. True if there may be more. Raises OSError or Rewritten."""
        file, size = open_regular(path)
        try:
            before = self._bytes_before(file) if self.offset else b""
            if self.mark is not None and self.mark != crc32(before):
                raise Rewritten
            data = read_at(file, self.offset, max(0, min(piece, size - self.offset)))
            end = data.rfind(b"\n") + 1
            if self.in_long_line or (not end and len(data) == piece):
                data = self._whole_line(file, data)
                end, before = data.rfind(b"\n") + 1, self._bytes_before(file)
        finally:
            os.close(file)
        at_end = self.offset + len(data) >= size
        # A last line is still being written, unless it holds nothing but whole records.
        if at_end and end < len(data) and data.endswith(b"}") and not records_on(data[end:])[1]:
            end = len(data)
        if damaged := take(data, end, self.offset):
            self._skip(DAMAGED, damaged)
        self.offset += end
        self.mark = crc32((before + data[max(0, end - _MARK_BYTES) : end])[-_MARK_BYTES:])
        return not at_end and (bool(end) or not data) and self.offset < size

    def _bytes_before(self, file: int) -> bytes:
        return read_at(file, max(0, self.offset - _MARK_BYTES), min(self.offset, _MARK_BYTES))

    def _whole_line(self, file: int, piece: bytes) -> bytes:
        """The line that `piece` starts. One over the limit is skipped without ever being held."""
        length = 0
        while piece and b"\n" not in piece:
            length += len(piece)
            piece = read_at(file, self.offset + length, PIECE_BYTES)
        length += piece.find(b"\n") + 1
        if length <= MAX_LINE_BYTES and not self.in_long_line:
            return read_at(file, self.offset, length)
        if not self.in_long_line:
            self._skip(TOO_LONG, 1)
        self.in_long_line = not piece
        self.offset += length
        return b""

    def _skip(self, cause: str, times: int) -> None:
        self.skipped[cause] = self.skipped.get(cause, 0) + times
