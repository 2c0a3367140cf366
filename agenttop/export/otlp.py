"""A trace as OTLP JSON, or sent through OpenTelemetry's own exporter."""

from __future__ import annotations

import json
import logging
from logging.handlers import BufferingHandler
from typing import Any
from urllib.parse import urlsplit

from agenttop.export.spans import SCOPE, Attributes, Span, Trace

_INTERNAL, _CLIENT, _ERROR = 1, 3, 2
_VALUE_KEYS = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}
_BATCH = 256


class NotSent(Exception):
    """The message names the cause."""


def as_json(trace: Trace) -> str:
    spans = [_span_json(trace, span) for span in trace.spans]
    scoped = {"scope": {"name": SCOPE[0], "version": SCOPE[1]}, "spans": spans}
    return (
        json.dumps({"resourceSpans": [{"resource": {"attributes": _pairs(trace.resource)}, "scopeSpans": [scoped]}]})
        + "\n"
    )


def _span_json(trace: Trace, span: Span) -> dict[str, Any]:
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
        {"key": key, "value": {_VALUE_KEYS[type(value)]: str(value) if type(value) is int else value}}
        for key, value in attributes.items()
    ]


def send(trace: Trace, endpoint: str) -> None:
    """Over OTLP/HTTP. Raises NotSent."""
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.trace.export import SpanExportResult
    except ImportError:
        raise NotSent("--endpoint needs OpenTelemetry's exporter: install agenttop with its [otlp] extra") from None
    # The exporter tells why it failed only in its log.
    log, complaints = logging.getLogger("opentelemetry"), BufferingHandler(1000)
    log.addHandler(complaints)
    exporter: Any = OTLPSpanExporter(endpoint.rstrip("/") + "/v1/traces" * (urlsplit(endpoint).path in ("", "/")))
    try:
        for start in range(0, len(trace.spans), _BATCH):
            batch = [_readable(trace, span) for span in trace.spans[start : start + _BATCH]]
            if exporter.export(batch) is not SpanExportResult.SUCCESS:
                cause = complaints.buffer[0].getMessage() if complaints.buffer else "the exporter gave no reason"
                raise NotSent(f"{start} of {len(trace.spans)} spans were sent: {cause}")
    finally:
        exporter.shutdown()
        log.removeHandler(complaints)


def _readable(trace: Trace, span: Span) -> Any:
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import ReadableSpan
    from opentelemetry.sdk.util.instrumentation import InstrumentationScope
    from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

    def context(span_id: str) -> SpanContext:
        return SpanContext(int(trace.id, 16), int(span_id, 16), False, TraceFlags(TraceFlags.SAMPLED))

    return ReadableSpan(
        span.name,
        context(span.id),
        context(span.parent) if span.parent else None,
        Resource(trace.resource),
        span.attributes,
        kind=SpanKind.CLIENT if span.is_client else SpanKind.INTERNAL,
        status=Status(StatusCode.ERROR, span.error) if span.error else Status(),
        start_time=span.nanoseconds[0],
        end_time=span.nanoseconds[1],
        instrumentation_scope=InstrumentationScope(*SCOPE),
    )
