"""Bytes to records: follows one JSON Lines file as it grows, and reads around damage."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO

import orjson

from agenttop.claude.values import Json, open_regular

MAX_LINE_BYTES = 64 << 20
DAMAGED = "damaged line"
TOO_LONG = f"line over {MAX_LINE_BYTES >> 20} MB"

_PIECE_BYTES = 1 << 20
_MARK_BYTES = 1024
_MAX_FALSE_STARTS = 64
_decoder = json.JSONDecoder(strict=False)


class Rewritten(Exception):
    """What was read before is no longer what the file holds."""


class Tail:
    def __init__(self, path: str, offset: int = 0) -> None:
        self.path = path
        self.offset = offset
        self.skipped: Counter[str] = Counter()
        self._mark: int | None = None  # A hash of the last bytes read, to tell an append from a rewrite.
        self._in_long_line = False

    def read(self, max_bytes: float = float("inf")) -> Iterator[tuple[int, Json]]:
        """Each new record with its offset. Stops at the first line end past `max_bytes`."""
        with open_regular(self.path) as file:
            if self._mark is not None and self._mark != self._hash_before_offset(file):
                raise Rewritten
            file.seek(self.offset)
            stop = self.offset + max_bytes
            try:
                while self.offset < stop and (line := file.readline(_PIECE_BYTES)):
                    if self._in_long_line or len(line) == _PIECE_BYTES:
                        line = self._whole_line(file, line)
                    try:
                        record = orjson.loads(line)
                    except ValueError:
                        record = None
                    start = self.offset
                    if type(record) is dict:
                        self.offset += len(line)
                        yield start, record
                    elif line.endswith(b"\n"):
                        self.offset += len(line)
                        yield from self._salvage(start, line)
                    elif line:
                        yield from self._unterminated(start, line)
                        break
            finally:
                self._mark = self._hash_before_offset(file)

    def _hash_before_offset(self, file: BinaryIO) -> int:
        file.seek(max(0, self.offset - _MARK_BYTES))
        return hash(file.read(min(self.offset, _MARK_BYTES)))

    def _whole_line(self, file: BinaryIO, piece: bytes) -> bytes:
        """The line that `piece` starts. One over the limit is skipped without ever being held."""
        length = len(piece)
        while piece and not piece.endswith(b"\n"):
            piece = file.readline(_PIECE_BYTES)
            length += len(piece)
        if length <= MAX_LINE_BYTES and not self._in_long_line:
            file.seek(self.offset)
            return file.read(length)
        self.skipped[TOO_LONG] += not self._in_long_line
        self._in_long_line = not piece
        self.offset += length
        return b""

    def _salvage(self, start: int, line: bytes) -> Iterator[tuple[int, Json]]:
        records, lost = split_records(line)
        if lost:
            self.skipped[DAMAGED] += 1
        for at, record in records:
            yield start + at, record

    def _unterminated(self, start: int, line: bytes) -> Iterator[tuple[int, Json]]:
        """A last line is still being written, unless it holds nothing but whole records."""
        if line.endswith(b"}") and not split_records(line)[1]:
            self.offset += len(line)
            yield from self._salvage(start, line)


def split_records(line: bytes) -> tuple[list[tuple[int, Json]], bool]:
    """The whole records on a line that orjson rejects, and whether anything else was on it."""
    text = line.decode("latin-1")  # One character a byte, so that positions are offsets.
    records: list[tuple[int, Json]] = []
    lost = False
    position = end = false_starts = 0
    while (start := text.find('{"', position)) >= 0 and false_starts < _MAX_FALSE_STARTS:
        try:
            value, position = _decoder.raw_decode(text, start)
            after_gap = bool(line[end:start].removeprefix(b"\xef\xbb\xbf").strip())
            # Inside a cut record lie whole objects that are no records.
            if after_gap and not ("type" in value and ("uuid" in value or "sessionId" in value)):
                end, lost = start, True
                continue
            record = _decoder.decode(line[start:position].decode(errors="replace"))
            # The round trip replaces lone surrogates, which no later step could encode.
            records.append((start, orjson.loads(json.dumps(record, ensure_ascii=False).encode(errors="replace"))))
            end, lost = position, lost or after_gap
        except (ValueError, RecursionError):
            position, false_starts = start + 1, false_starts + 1
    return records, lost or bool(line[end:].strip())


def record_at(path: str, offset: int) -> Json | None:
    try:
        return next((record for at, record in Tail(path, offset).read(1) if at == offset), None)
    except OSError:
        return None


def signature(status: os.stat_result) -> tuple[int, int, int]:
    """Changes whenever the file's content or permissions do."""
    return status.st_ino, status.st_size, max(status.st_mtime_ns, status.st_ctime_ns)
