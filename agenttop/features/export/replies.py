"""This module reads what a collector answered.

OpenTelemetry's exporter takes any status under 400 for success, and reads no body.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from http.client import responses
from typing import Any, NamedTuple
from urllib.parse import urljoin

import requests
from google.protobuf.json_format import ParseDict, ParseError  # type: ignore[import-untyped, unused-ignore]
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped, unused-ignore]
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from agenttop.features.export.endpoint import origin, without_secrets

_QUOTE_LENGTH = 300
_BLANK_REPLIES = (b"", b"{}", b'{"partialSuccess":null}', b'{"partial_success":null}')
_PUBLIC_HEADERS = {"accept", "accept-encoding", "connection", "content-encoding", "content-length", "content-type"}


class Reply(NamedTuple):
    """A reply is the outcome of one request. Its words hold no secret."""

    failure: str | None = None  # This says why the whole request failed.
    rejected: int = 0  # The collector took the request, but not so many of its spans.
    remark: str = ""  # This is the collector's reason for that, or else its warning.


class RecordingSession(requests.Session):
    """This HTTP session for the exporter follows no redirect, and keeps the outcome of its last attempt."""

    last_reply = Reply()

    def get_redirect_target(self, resp: requests.Response) -> None:
        return None

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        try:
            response = super().request(*arguments, **options)
        except Exception as error:
            self.last_reply = Reply(failure=_cause(error))
            raise
        self.last_reply = _reply(response)
        return response


def _cause(error: BaseException) -> str:
    """Say why no reply came, but never in the words of `requests`, which quote the URL and the headers."""
    if isinstance(error, requests.Timeout):
        return "no answer in time"
    if isinstance(error, requests.exceptions.InvalidHeader | UnicodeEncodeError):
        return "a header holds a character that HTTP does not allow"
    if type(error) is OSError:  # A certificate file is not there.
        return str(error)
    if isinstance(error, requests.exceptions.ProxyError):
        return f"at the proxy: {_root_cause(error)}"
    return _root_cause(error)


def _root_cause(error: BaseException) -> str:
    """Return the system's words for what lies behind the error, or else the name of the innermost error."""
    while True:
        if isinstance(error, OSError) and error.strerror:
            return error.strerror
        inner = error.__cause__ or error.__context__
        if inner is None:
            return type(error).__name__
        error = inner


def _reply(response: requests.Response) -> Reply:
    code = response.status_code
    status = f"HTTP {code} {responses.get(code, '')}".strip()
    if 300 <= code < 400:
        return Reply(failure=f"{status}, a redirect{_destination(response)}, which is not followed")
    if not 200 <= code < 300:
        complaint = _safe_quote(_complaint(response), response)
        return Reply(failure=f"{status}: {complaint}" if complaint else status)
    outcome = _partial_success(response)
    if outcome is None:
        kind = _safe_quote(_media_type(response), response) or "of no stated type"
        return Reply(failure=f"{status}, but the reply ({kind}) is no OTLP response")
    return Reply(rejected=max(outcome.rejected_spans, 0), remark=_safe_quote(outcome.error_message, response))


def _safe_quote(text: str, response: requests.Response) -> str:
    """Return the start of the server's words, without the secrets of the request that they answer."""
    request = response.request
    header_values = [str(value) for name, value in request.headers.items() if name.lower() not in _PUBLIC_HEADERS]
    return without_secrets(text.strip(), request.url or "", header_values)[:_QUOTE_LENGTH]


def _destination(response: requests.Response) -> str:
    try:
        return f" to {origin(urljoin(response.url, response.headers['Location']))}"
    except (KeyError, ValueError):
        return ""


def _media_type(response: requests.Response) -> str:
    return response.headers.get("Content-Type", "").partition(";")[0].strip().lower()


def _complaint(response: requests.Response) -> str:
    """Return the reason that the server gave for an error status."""
    if _media_type(response) == "text/plain":
        return response.text
    status = _decoded(response, Status)
    if status is None:
        return ""
    return str(status.message)


def _partial_success(response: requests.Response) -> Any:
    """Return the reply's `partial_success`, which is blank when all is well, or None if the reply is not OTLP's."""
    if b"".join(response.content.split()) in _BLANK_REPLIES:
        return ExportTraceServiceResponse().partial_success
    message = _decoded(response, ExportTraceServiceResponse)
    # Both parsers pass over what they do not know, so any JSON object, and some plain text, decodes as blank.
    if message is None or not message.HasField("partial_success"):
        return None
    return message.partial_success


def _decoded(response: requests.Response, new_message: Callable[[], Any]) -> Any:
    """Decode JSON or protobuf, whatever the header says: collectors answer in either. Return None for neither."""
    try:
        return _parse_into(new_message(), response.content)
    except (DecodeError, ParseError, RecursionError, UnicodeError):
        return None


def _parse_into(message: Any, body: bytes) -> Any:
    try:
        document = json.loads(body)
    except ValueError:
        message.ParseFromString(body)
        return message
    if not isinstance(document, dict):
        return None
    return ParseDict(document, message, ignore_unknown_fields=True)
