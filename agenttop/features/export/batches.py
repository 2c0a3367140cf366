"""This module puts spans into groups that each fit one request."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from agenttop.features.export.spans import Attributes, Span, SpanTrace

REQUEST_BYTES = 4_000_000  # This is under the 4 MiB at which collectors commonly refuse.
_REQUEST_SPANS = 512  # OpenTelemetry's own batches hold as many.
# These are upper bounds on what protobuf adds to the text, so that no span is encoded only to be measured.
_FRAME_BYTES = 256
_ATTRIBUTE_BYTES = 32
_TRUNCATED_MARK = {"agenttop.truncated": True}


class SpanBatch(NamedTuple):
    """A batch holds the spans of one request."""

    spans: list[Span]
    truncated: int  # So many of them had their text cut.


def batches(trace: SpanTrace) -> Iterator[SpanBatch]:
    """Yield the spans in order, in batches that are within the limits on bytes and on spans."""
    room = REQUEST_BYTES - _FRAME_BYTES - _attributes_size(trace.resource)
    spans: list[Span] = []
    used = 0
    truncated = 0
    for span in trace.spans():
        size = _size(span)
        is_full = used + size > room or len(spans) == _REQUEST_SPANS
        if spans and is_full:
            yield SpanBatch(spans=spans, truncated=truncated)
            spans = []
            used = 0
            truncated = 0
        if size <= room:
            spans.append(span)
        else:
            spans.append(_truncated(span, room))
            truncated += 1
        used += size
    if spans:
        yield SpanBatch(spans=spans, truncated=truncated)


def _size(span: Span) -> int:
    return _FRAME_BYTES + _text_size(span.name + (span.error or "")) + _attributes_size(span.attributes)


def _attributes_size(attributes: Attributes) -> int:
    keys = "".join(attributes)
    values = "".join(value for value in attributes.values() if isinstance(value, str))
    return _ATTRIBUTE_BYTES * len(attributes) + _text_size(keys + values)


def _text_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _truncated(span: Span, room: int) -> Span:
    """Cut the span's longest texts until it fits. To leave it out would orphan its children."""
    longest = room
    while True:
        longest = longest * 7 // 8
        span = _with_texts_cut(span, longest)
        if _size(span) <= room or not longest:
            return span


def _with_texts_cut(span: Span, most_bytes: int) -> Span:
    def cut(text: str) -> str:
        return text.encode(errors="replace")[:most_bytes].decode(errors="ignore")

    attributes = {key: cut(value) if isinstance(value, str) else value for key, value in span.attributes.items()}
    error = cut(span.error) if span.error else None
    return span._replace(name=cut(span.name), error=error, attributes=attributes | _TRUNCATED_MARK)
