"""Reads back the text that a `Ref` points at."""

from __future__ import annotations

import os
from functools import lru_cache

from msgspec.structs import replace

from agenttop.claude.transcripts.texts import body_of, excerpt_of, preamble_of
from agenttop.claude.values import open_regular, read_at
from agenttop.model.profile import Gauges
from agenttop.model.text import Excerpt, Ref, Texts

GONE = "(This text is no longer on disk.)"
_SPECIMEN_BYTES = 2048


def read_body(ref: Ref) -> str:
    return GONE if (body := body_of(_row(ref), ref)) is None else body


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


GAUGES = Gauges(preamble=lambda ref: preamble_of(_row(ref)), specimen=_specimen)
ALL_TEXTS = Texts(excerpt=read_excerpt, length=_length)
LABELS_ONLY = Texts(excerpt=_label_only, length=_length)  # Nothing that comes from a prompt, a result or a tool.


def _row(ref: Ref) -> bytes:
    try:
        file, _ = open_regular(ref.path)
        try:
            return read_at(file, ref.offset, ref.length)
        finally:
            os.close(file)
    except OSError:
        return b""
