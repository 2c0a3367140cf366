"""Decoding that gives up as little as it can: an odd field costs that field, and a damaged line only what is cut."""

from __future__ import annotations

import re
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
    """None for what is no JSON, or is of another type as a whole."""
    try:
        return decoder.decode(data)
    except (ValueError, RecursionError):
        with suppress(ValueError, RecursionError, LookupError, TypeError):
            return _mended(bytes(data), decoder) if data else None
    return None


def _mended(data: bytes, decoder: Decoder[Fields]) -> Fields | None:
    value = _loaded(data)
    for _ in range(_MAX_ODD_FIELDS):
        try:
            return decoder.decode(orjson.dumps(value))
        except ValidationError as error:
            # The message ends with the way to the field, as in "at `$.message.content[2].text`".
            way = re.findall(r"\.(\w+)|\[(\d+)\]", str(error).rpartition("`$")[2] if "`$" in str(error) else "")
            *above, odd = [key or int(index) for key, index in way]
            holder = value
            for step in above:
                holder = holder[step]
            if isinstance(odd, str):
                del holder[odd]
            else:  # The items after it keep their places. In a list of names, an object will not do either.
                holder[odd] = None if holder[odd] == {} else {}
    return None


def _loaded(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except ValueError:
        import json

        # The round trip replaces lone surrogates, which no later step could encode.
        value = json.loads(data.decode("utf-8-sig", "replace"), strict=False, parse_constant=lambda _: None)
        return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def records_on(line: bytes) -> tuple[list[tuple[int, int]], bool]:
    """Where each whole record on a line starts and ends, and whether anything else was on it."""
    with suppress(ValueError):
        if type(orjson.loads(line)) is dict:
            return [(0, len(line))], False
    import json

    text, decoder = line.decode("latin-1"), json.JSONDecoder(strict=False)  # So that positions are offsets.
    spans: list[tuple[int, int]] = []
    lost = False
    position = end = false_starts = 0
    while (start := text.find('{"', position)) >= 0 and false_starts < _MAX_FALSE_STARTS:
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position, false_starts = start + 1, false_starts + 1
            continue
        after_gap = bool(line[end:start].removeprefix(b"\xef\xbb\xbf").strip())
        lost |= after_gap
        # Inside a cut record lie whole objects that are no records.
        if after_gap and not ("type" in value and ("uuid" in value or "sessionId" in value)):
            end = start
        else:
            spans.append((start, end := position))
    return spans, lost or bool(line[end:].strip())
