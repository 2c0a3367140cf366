"""Reads back from a transcript the text that a `Ref` points at."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby

from msgspec.structs import replace

from agenttop.claude.transcripts.search_text import SEARCHED, searched_text
from agenttop.claude.transcripts.texts import body_of, command_of, excerpt_of, preamble_of
from agenttop.claude.values import open_regular, read_at
from agenttop.model.profile import ProfileLookups
from agenttop.model.text import GONE, Excerpt, Ref, Texts

_SPECIMEN_BYTES = 2048
_REMEMBERED_LENGTHS = 1 << 14


def read_body(ref: Ref) -> str:
    """Return the whole text, or `GONE` if the transcript no longer holds it."""
    return _body_in(_read_row(ref), ref)


def read_excerpt(ref: Ref) -> Excerpt:
    """Return the start of the text, which is empty if the transcript no longer holds it."""
    return excerpt_of(_read_row(ref), ref)


def matching_rows(refs: Sequence[Ref], passes: Callable[[bytes], bool]) -> Iterator[tuple[Ref, Callable[[], str]]]:
    """Yield each ref whose raw row `passes`, with a function that decodes its text.

    A file is opened once for all of its rows, and only the rows that are asked for are decoded.
    """
    for ref, row in _rows(refs, passes):
        yield ref, partial(_body_in, row, ref)


def _rows(refs: Sequence[Ref], passes: Callable[[bytes], bool]) -> Iterator[tuple[Ref, bytes]]:
    for path, refs_in_file in groupby(refs, lambda ref: ref.path):
        try:
            rows = _rows_that_pass(path, refs_in_file, passes)
        except OSError:
            continue
        yield from rows


def _rows_that_pass(path: str, refs: Iterable[Ref], passes: Callable[[bytes], bool]) -> list[tuple[Ref, bytes]]:
    rows = []
    file, _ = open_regular(path)
    try:
        for ref in refs:
            row = read_at(file, ref.offset, ref.length)
            if passes(row):
                rows.append((ref, row))
    finally:
        os.close(file)
    return rows


def _read_row(ref: Ref) -> bytes:
    try:
        file, _ = open_regular(ref.path)
        try:
            return read_at(file, ref.offset, ref.length)
        finally:
            os.close(file)
    except OSError:
        return b""


def _body_in(row: bytes, ref: Ref) -> str:
    body = searched_text(row, ref) if ref.part in SEARCHED else body_of(row, ref)
    if body is None:
        return GONE
    return body


def _read_specimen(ref: Ref) -> bytes:
    """Return some raw bytes from the middle of the text."""
    half = ref.size // 2
    return _read_row(replace(ref, offset=ref.offset + half, length=min(half, _SPECIMEN_BYTES)))


def _read_commands(refs: Sequence[Ref]) -> dict[Ref, str]:
    return {ref: command_of(row, ref) for ref, row in _rows(refs, passes=bool)}


def _read_label_only(ref: Ref) -> Excerpt:
    return read_excerpt(ref) if ref.part == "label" else Excerpt()


@lru_cache(maxsize=_REMEMBERED_LENGTHS)
def _read_length(ref: Ref) -> int:
    return len(read_body(ref))


# The profiler looks at transcripts through these.
PROFILE_LOOKUPS = ProfileLookups(
    preamble=lambda ref: preamble_of(_read_row(ref)),
    specimen=_read_specimen,
    commands=_read_commands,
)

ALL_TEXTS = Texts(excerpt=read_excerpt, length=_read_length, body=read_body, quote=Excerpt)

# This shows nothing that comes from a prompt, a result or a tool.
LABELS_ONLY = Texts(excerpt=_read_label_only, length=_read_length, body=read_body, quote=lambda _: Excerpt())
