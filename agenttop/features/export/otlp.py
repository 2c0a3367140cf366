"""This module writes a trace as OTLP JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from agenttop import __version__
from agenttop.features.export.spans import SCOPE_NAME, Attributes, Span, SpanTrace, Value

# These are values of OTLP's enums.
_KIND_INTERNAL = 1
_KIND_CLIENT = 3
_STATUS_ERROR = 2

_encode_span = json.JSONEncoder(check_circular=False).encode


def json_pieces(trace: SpanTrace) -> Iterator[str]:
    """Yield one document on one line, a span at a time."""
    resource = json.dumps({"attributes": _attributes_json(trace.resource)})
    scope = json.dumps({"name": SCOPE_NAME, "version": __version__})
    yield f'{{"resourceSpans": [{{"resource": {resource}, "scopeSpans": [{{"scope": {scope}, "spans": ['
    separator = ""
    for span in trace.spans():
        yield separator + _encode_span(_span_json(trace, span))
        separator = ", "
    yield "]}]}]}\n"


def _span_json(trace: SpanTrace, span: Span) -> dict[str, Any]:
    start, end = span.nanoseconds
    ids = {"traceId": trace.id, "spanId": span.id}
    if span.parent:
        ids["parentSpanId"] = span.parent
    return {
        **ids,
        "name": span.name,
        "kind": _KIND_CLIENT if span.is_client else _KIND_INTERNAL,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(end),
        "attributes": _attributes_json(span.attributes),
        "status": {"code": _STATUS_ERROR, "message": span.error} if span.error else {},
    }


def _attributes_json(attributes: Attributes) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value_json(value)} for key, value in attributes.items()]


def _value_json(value: Value) -> dict[str, Value]:
    if isinstance(value, str):
        return {"stringValue": value}
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int):
        return {"intValue": str(value)}  # OTLP writes a 64-bit integer as a string.
    return {"doubleValue": value}
