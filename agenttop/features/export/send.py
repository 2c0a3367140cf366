"""Sends a trace with OpenTelemetry's exporter, which sees to headers, TLS, compression and retries. Needs the extra."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

from agenttop.features.export.batches import REQUEST_BYTES, batches
from agenttop.features.export.endpoint import origin
from agenttop.features.export.replies import RecordingSession, Reply
from agenttop.features.export.settings import Warn
from agenttop.features.export.spans import SCOPE, Span, SpanTrace

_SCOPE = InstrumentationScope(*SCOPE)


class NotSent(Exception):
    """The message names the cause, and holds no secret."""


def send(trace: SpanTrace, url: str, warn: Warn) -> None:
    """Raises NotSent unless the collector took every span."""
    resource = Resource(trace.resource)
    accepted = rejected = truncated = 0
    failure, remark, rejection = None, "", ""
    with RecordingSession() as witness, _exporter(url, witness, warn) as exporter:
        for batch in batches(trace):
            witness.last = Reply(failure="the spans could not be encoded")
            # The witness has seen these, which some versions of the exporter let through.
            with suppress(OSError, ValueError):
                exporter.export([_readable(trace, resource, span) for span in batch.spans])
            reply = witness.last
            if failure := reply.failure:
                break
            # A rejection is about those spans alone, so the rest still go.
            lost = min(reply.rejected, len(batch.spans))
            accepted, rejected, truncated = (
                accepted + len(batch.spans) - lost,
                rejected + lost,
                truncated + batch.truncated,
            )
            if lost:
                rejection = reply.remark or rejection
            else:
                remark = reply.remark or remark
    if truncated:
        warn(f"text was cut in {truncated:,} of the spans, to fit a request of {REQUEST_BYTES // 10**6} MB")
    if remark:
        warn(f"the collector warns: {remark}")
    if failure or rejected:
        causes = (rejected and f"it rejected {rejected:,} ({rejection or 'no reason given'})", failure)
        tally = f"{origin(url)} accepted {accepted:,} of {trace.span_count:,} spans"
        raise NotSent(f"{tally}: {'; then '.join(cause for cause in causes if cause)}")


@contextmanager
def _exporter(url: str, witness: RecordingSession, warn: Warn) -> Iterator[OTLPSpanExporter]:
    # Its log quotes the URL and malformed headers, so it is kept off standard error.
    log, complaints = logging.getLogger("opentelemetry"), BufferingHandler(100)
    log.addHandler(complaints)
    try:
        try:
            exporter = OTLPSpanExporter(endpoint=url, session=witness)
        except ValueError:
            raise NotSent("an OTEL_EXPORTER_OTLP_* variable is malformed") from None
        if complaints.buffer:
            warn("a malformed header, timeout or compression in OTEL_EXPORTER_OTLP_* is ignored")
        yield exporter
    finally:
        log.removeHandler(complaints)


def _readable(trace: SpanTrace, resource: Resource, span: Span) -> ReadableSpan:
    def context(span_id: str) -> SpanContext:
        return SpanContext(int(trace.id, 16), int(span_id, 16), False, TraceFlags(TraceFlags.SAMPLED))

    start, end = span.nanoseconds
    return ReadableSpan(
        name=span.name,
        context=context(span.id),
        parent=context(span.parent) if span.parent else None,
        resource=resource,
        attributes=span.attributes,
        kind=SpanKind.CLIENT if span.is_client else SpanKind.INTERNAL,
        status=Status(StatusCode.ERROR, span.error) if span.error else Status(),
        start_time=start,
        end_time=end,
        instrumentation_scope=_SCOPE,
    )
