"""Spans in groups that each fit one request."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from agenttop.features.export.spans import Attributes, Span, SpanTrace

REQUEST_BYTES = 4_000_000  # Under the 4 MiB at which collectors commonly refuse.
_REQUEST_SPANS = 512  # As in OpenTelemetry's own batches.
# Upper bounds on what protobuf adds to the text, so that no span is encoded only to be measured.
_FRAME_BYTES, _ATTRIBUTE_BYTES = 256, 32
_MARK = {"agenttop.truncated": True}


class Batch(NamedTuple):
    spans: list[Span]
    truncated: int


def batches(trace: SpanTrace) -> Iterator[Batch]:
    room = REQUEST_BYTES - _FRAME_BYTES - _attributes_size(trace.resource)
    spans: list[Span] = []
    used = truncated = 0
    for whole in trace.spans():
        span = whole if (size := _size(whole)) <= room else _truncated(whole, room)
        if spans and (used + size > room or len(spans) == _REQUEST_SPANS):
            yield Batch(spans=spans, truncated=truncated)
            spans, used, truncated = [], 0, 0
        spans.append(span)
        used += size
        truncated += span is not whole
    if spans:
        yield Batch(spans=spans, truncated=truncated)


def _size(span: Span) -> int:
    return (
        _FRAME_BYTES
        + len((span.name + (span.error or "")).encode(errors="replace"))
        + _attributes_size(span.attributes)
    )


def _attributes_size(attributes: Attributes) -> int:
    texts = [*attributes, *(value for value in attributes.values() if isinstance(value, str))]
    return _ATTRIBUTE_BYTES * len(attributes) + len("".join(texts).encode(errors="replace"))


def _truncated(span: Span, room: int) -> Span:
    """With its longest texts cut, since leaving it out would orphan its children."""

    def cut(text: str) -> str:
        return text.encode(errors="replace")[:longest].decode(errors="ignore")

    longest = room
    while True:
        longest = longest * 7 // 8
        attributes = {key: cut(value) if isinstance(value, str) else value for key, value in span.attributes.items()}
        span = span._replace(name=cut(span.name), error=span.error and cut(span.error), attributes=attributes | _MARK)
        if _size(span) <= room or not longest:
            return span
