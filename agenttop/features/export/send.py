"""This module sends a trace with OpenTelemetry's exporter, which sees to headers, TLS, compression and retries.

It needs the `otlp` extra.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from logging.handlers import BufferingHandler

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

from agenttop import __version__
from agenttop.features.export.batches import REQUEST_BYTES, SpanBatch, batches
from agenttop.features.export.endpoint import origin
from agenttop.features.export.replies import RecordingSession, Reply
from agenttop.features.export.settings import Warn
from agenttop.features.export.spans import SCOPE_NAME, Span, SpanTrace

_SCOPE = InstrumentationScope(SCOPE_NAME, __version__)


class NotSent(Exception):
    """The message names the cause, and holds no secret."""


@dataclass
class _Delivery:
    """A delivery sums up the replies to a trace's requests."""

    accepted: int = 0
    rejected: int = 0
    truncated: int = 0
    warning: str = ""
    rejection_reason: str = ""
    failure: str | None = None

    def add(self, batch: SpanBatch, reply: Reply) -> None:
        rejected = min(reply.rejected, len(batch.spans))
        self.accepted += len(batch.spans) - rejected
        self.rejected += rejected
        self.truncated += batch.truncated
        if rejected:
            self.rejection_reason = reply.remark or self.rejection_reason
        else:
            self.warning = reply.remark or self.warning


def send(trace: SpanTrace, url: str, warn: Warn) -> None:
    """Send the trace. Raise NotSent unless the collector took every span."""
    delivery = _deliver(trace, url, warn)
    if delivery.truncated:
        warn(f"text was cut in {delivery.truncated:,} of the spans, to fit a request of {REQUEST_BYTES // 10**6} MB")
    if delivery.warning:
        warn(f"the collector warns: {delivery.warning}")
    causes = []
    if delivery.rejected:
        causes.append(f"it rejected {delivery.rejected:,} ({delivery.rejection_reason or 'no reason given'})")
    if delivery.failure:
        causes.append(delivery.failure)
    if causes:
        tally = f"{origin(url)} accepted {delivery.accepted:,} of {trace.span_count:,} spans"
        raise NotSent(f"{tally}: {'; then '.join(causes)}")


def _deliver(trace: SpanTrace, url: str, warn: Warn) -> _Delivery:
    """Send batches until a request fails. A rejection is about those spans alone, so the rest still go."""
    resource = Resource(trace.resource)
    delivery = _Delivery()
    with RecordingSession() as http, _exporter(url, http, warn) as exporter:
        for batch in batches(trace):
            # This reply stands if the exporter makes no request.
            http.last_reply = Reply(failure="the spans could not be encoded")
            # The session has recorded these errors, which some versions of the exporter let through.
            with suppress(OSError, ValueError):
                exporter.export([_sdk_span(trace, resource, span) for span in batch.spans])
            if http.last_reply.failure:
                delivery.failure = http.last_reply.failure
                break
            delivery.add(batch, http.last_reply)
    return delivery


@contextmanager
def _exporter(url: str, http: RecordingSession, warn: Warn) -> Iterator[OTLPSpanExporter]:
    """Make an exporter whose log stays off standard error, since it quotes the URL and malformed headers."""
    log = logging.getLogger("opentelemetry")
    complaints = BufferingHandler(capacity=100)
    log.addHandler(complaints)
    try:
        try:
            exporter = OTLPSpanExporter(endpoint=url, session=http)
        except ValueError:
            raise NotSent("an OTEL_EXPORTER_OTLP_* variable is malformed") from None
        if complaints.buffer:
            warn("a malformed header, timeout or compression in OTEL_EXPORTER_OTLP_* is ignored")
        yield exporter
    finally:
        log.removeHandler(complaints)


def _sdk_span(trace: SpanTrace, resource: Resource, span: Span) -> ReadableSpan:
    def context(span_id: str) -> SpanContext:
        sampled = TraceFlags(TraceFlags.SAMPLED)
        return SpanContext(int(trace.id, 16), int(span_id, 16), is_remote=False, trace_flags=sampled)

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
