"""A trace as OTLP JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from agenttop.features.export.spans import SCOPE, Attributes, Span, SpanTrace

_INTERNAL, _CLIENT, _ERROR = 1, 3, 2
_VALUE_KEYS = {bool: "boolValue", int: "intValue", float: "doubleValue"}


def json_pieces(trace: SpanTrace) -> Iterator[str]:
    """One document on one line, a span at a time."""
    resource = json.dumps({"attributes": _pairs(trace.resource)})
    scope = json.dumps({"name": SCOPE[0], "version": SCOPE[1]})
    yield f'{{"resourceSpans": [{{"resource": {resource}, "scopeSpans": [{{"scope": {scope}, "spans": ['
    for number, span in enumerate(trace.spans()):
        yield (", " if number else "") + json.dumps(_span_json(trace, span))
    yield "]}]}]}\n"


def _span_json(trace: SpanTrace, span: Span) -> dict[str, Any]:
    start, end = span.nanoseconds
    return {
        "traceId": trace.id,
        "spanId": span.id,
        **({"parentSpanId": span.parent} if span.parent else {}),
        "name": span.name,
        "kind": _CLIENT if span.is_client else _INTERNAL,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(end),
        "attributes": _pairs(span.attributes),
        "status": {"code": _ERROR, "message": span.error} if span.error else {},
    }


def _pairs(attributes: Attributes) -> list[dict[str, Any]]:
    return [
        {
            "key": key,
            "value": {_VALUE_KEYS.get(type(value), "stringValue"): str(value) if type(value) is int else value},
        }
        for key, value in attributes.items()
    ]
