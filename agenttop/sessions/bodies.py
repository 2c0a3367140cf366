"""Reads back the text that a `Ref` points at."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby

from msgspec.structs import replace

from agenttop.claude.transcripts.search_text import SEARCHED, searched_text
from agenttop.claude.transcripts.texts import body_of, excerpt_of, preamble_of
from agenttop.claude.values import open_regular, read_at
from agenttop.model.profile import ProfileLookups
from agenttop.model.text import GONE, Excerpt, Ref, Texts

_SPECIMEN_BYTES = 2048


def read_body(ref: Ref) -> str:
    return _body(_row(ref), ref)


def sift(refs: Sequence[Ref], passes: Callable[[bytes], bool]) -> Iterator[tuple[Ref, Callable[[], str]]]:
    """Opens a file once for all of its rows, and decodes only those that are asked for."""
    for path, its in groupby(refs, lambda ref: ref.path):
        try:
            file, _ = open_regular(path)
            try:
                rows = [(ref, row) for ref in its if passes(row := read_at(file, ref.offset, ref.length))]
            finally:
                os.close(file)
        except OSError:
            continue
        yield from ((ref, partial(_body, row, ref)) for ref, row in rows)


def _body(row: bytes, ref: Ref) -> str:
    body = searched_text(row, ref) if ref.part in SEARCHED else body_of(row, ref)
    return GONE if body is None else body


def read_excerpt(ref: Ref) -> Excerpt:
    """Empty if it has gone."""
    return excerpt_of(_row(ref), ref)


def _specimen(ref: Ref) -> bytes:
    return _row(replace(ref, offset=ref.offset + ref.size // 2, length=min(ref.size // 2, _SPECIMEN_BYTES)))


def _label_only(ref: Ref) -> Excerpt:
    return read_excerpt(ref) if ref.part == "label" else Excerpt()


@lru_cache(maxsize=1 << 14)
def _length(ref: Ref) -> int:
    return len(read_body(ref))


GAUGES = ProfileLookups(preamble=lambda ref: preamble_of(_row(ref)), specimen=_specimen)
ALL_TEXTS = Texts(excerpt=read_excerpt, length=_length, body=read_body, quote=Excerpt)
# Nothing that comes from a prompt, a result or a tool.
LABELS_ONLY = Texts(excerpt=_label_only, length=_length, body=read_body, quote=lambda _: Excerpt())


def _row(ref: Ref) -> bytes:
    try:
        file, _ = open_regular(ref.path)
        try:
            return read_at(file, ref.offset, ref.length)
        finally:
            os.close(file)
    except OSError:
        return b""
