"""This module decodes damaged JSON. An odd field costs that field, and a damaged line only what is cut."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from contextlib import suppress
from typing import Any, TypeVar

import orjson
from msgspec import Raw, ValidationError
from msgspec.json import Decoder

Fields = TypeVar("Fields")
Bytes = bytes | memoryview | Raw

_MAX_FALSE_STARTS = 64
_MAX_ODD_FIELDS = 1000


def decoded(data: Bytes, decoder: Decoder[Fields]) -> Fields | None:
    """Decode data without its odd fields. Return None for what is no JSON, or is of another type as a whole."""
    try:
        return decoder.decode(data)
    except (ValueError, RecursionError):
        if not data:
            return None
    try:
        return _mended(bytes(data), decoder)
    except (ValueError, RecursionError, LookupError, TypeError):
        return None


def _mended(data: bytes, decoder: Decoder[Fields]) -> Fields | None:
    document = _loaded(data)
    for _ in range(_MAX_ODD_FIELDS):
        try:
            return decoder.decode(orjson.dumps(document))
        except ValidationError as error:
            _drop(document, _path_in(str(error)))
    return None


def _path_in(message: str) -> list[str | int]:
    """Return the keys and indexes that end an error's message, as in "at `$.message.content[2].text`"."""
    _, marker, path = message.rpartition("`$")
    if not marker:
        return []
    return [key or int(index) for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path)]


def _drop(document: Any, path: list[str | int]) -> None:
    """Take the value at this path out of a document. An empty path raises ValueError."""
    *steps, last = path
    container = document
    for step in steps:
        container = container[step]
    if isinstance(last, str):
        del container[last]
    elif container[last] != {}:
        container[last] = {}  # The items after it keep their places.
    else:
        container[last] = None  # In a list of names, an object will not do either.


def _loaded(data: bytes) -> Any:
    """Parse JSON, and if need be forgive a byte order mark, bad UTF-8, control characters and NaN."""
    try:
        return orjson.loads(data)
    except ValueError:
        import json

        # The round trip replaces lone surrogates, which no later step could encode.
        value = json.loads(data.decode("utf-8-sig", "replace"), strict=False, parse_constant=lambda _: None)
        return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def records_on(line: bytes) -> tuple[list[tuple[int, int]], bool]:
    """Return where each whole record on a line starts and ends, and whether anything else was on it."""
    with suppress(ValueError):
        if type(orjson.loads(line)) is dict:
            return [(0, len(line))], False
    import json

    text = line.decode("latin-1")  # This makes each position in the text an offset in the line.
    decoder = json.JSONDecoder(strict=False)
    spans: list[tuple[int, int]] = []
    lost = False
    position = 0  # Where the search goes on.
    end = 0  # How much of the line is accounted for.
    false_starts = 0
    while false_starts < _MAX_FALSE_STARTS:
        start = text.find('{"', position)
        if start < 0:
            break
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position = start + 1
            false_starts += 1
            continue
        after_gap = bool(line[end:start].removeprefix(BOM_UTF8).strip())
        lost |= after_gap
        # Inside a cut record lie whole objects that are no records.
        looks_like_a_row = "type" in value and ("uuid" in value or "sessionId" in value)
        if after_gap and not looks_like_a_row:
            end = start
        else:
            spans.append((start, position))
            end = position
    return spans, lost or bool(line[end:].strip())
