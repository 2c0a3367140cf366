"""What a collector answered. OpenTelemetry's exporter takes any status under 400 for success, and reads no body."""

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
_BLANK = (b"", b"{}", b'{"partialSuccess":null}', b'{"partial_success":null}')
_PLAIN_HEADERS = {"accept", "accept-encoding", "connection", "content-encoding", "content-length", "content-type"}


class Reply(NamedTuple):
    failure: str | None = None
    rejected: int = 0
    remark: str = ""


class RecordingSession(requests.Session):
    """A session for the exporter that follows no redirect, and keeps the outcome of its last attempt."""

    last = Reply()

    def get_redirect_target(self, resp: requests.Response) -> None:
        return None

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        try:
            response = super().request(*arguments, **options)
        except Exception as error:
            self.last = Reply(failure=_cause(error))
            raise
        self.last = _reply(response)
        return response


def _cause(error: BaseException) -> str:
    """Never in the words of `requests`, which quote the URL and the headers."""
    if isinstance(error, requests.Timeout):
        return "no answer in time"
    if isinstance(error, requests.exceptions.InvalidHeader | UnicodeEncodeError):
        return "a header holds a character that HTTP does not allow"
    where = "at the proxy: " if isinstance(error, requests.exceptions.ProxyError) else ""
    if type(error) is OSError:  # A certificate file that is not there.
        return str(error)
    while inner := error.__cause__ or error.__context__:
        if isinstance(error, OSError) and error.strerror:
            break
        error = inner
    return where + (getattr(error, "strerror", None) or type(error).__name__)


def _reply(response: requests.Response) -> Reply:
    def quote(text: str) -> str:
        sent = response.request
        values = [str(value) for name, value in sent.headers.items() if name.lower() not in _PLAIN_HEADERS]
        return without_secrets(text.strip(), sent.url or "", values)[:_QUOTE_LENGTH]

    code = response.status_code
    status = f"HTTP {code} {responses.get(code, '')}".strip()
    if 300 <= code < 400:
        return Reply(failure=f"{status}, a redirect{_destination(response)}, which is not followed")
    if not 200 <= code < 300:
        return Reply(failure=": ".join(filter(None, (status, quote(_complaint(response))))))
    if (answer := _answer(response)) is None:
        kind = quote(_media_type(response)) or "of no stated type"
        return Reply(failure=f"{status}, but the reply ({kind}) is no OTLP response")
    return Reply(rejected=max(answer.rejected_spans, 0), remark=quote(answer.error_message))


def _destination(response: requests.Response) -> str:
    try:
        return f" to {origin(urljoin(response.url, response.headers['Location']))}"
    except (KeyError, ValueError):
        return ""


def _media_type(response: requests.Response) -> str:
    return response.headers.get("Content-Type", "").partition(";")[0].strip().lower()


def _complaint(response: requests.Response) -> str:
    if _media_type(response) == "text/plain":
        return response.text
    status = _decoded(response, Status)
    return "" if status is None else str(status.message)


def _answer(response: requests.Response) -> Any:
    """The reply's `partial_success`, which is blank when all is well. None if the reply is not OTLP's."""
    if b"".join(response.content.split()) in _BLANK:
        return ExportTraceServiceResponse().partial_success
    message = _decoded(response, ExportTraceServiceResponse)
    # Both parsers pass over what they do not know, so any JSON object, and some plain text, decodes as blank.
    return message.partial_success if message is not None and message.HasField("partial_success") else None


def _decoded(response: requests.Response, new_message: Callable[[], Any]) -> Any:
    """From protobuf or JSON, whatever the header says: collectors answer in either. None if it is neither."""
    message = new_message()
    try:
        try:
            document = json.loads(response.content)
        except ValueError:
            message.ParseFromString(response.content)
            return message
        return ParseDict(document, message, ignore_unknown_fields=True) if isinstance(document, dict) else None
    except (DecodeError, ParseError, RecursionError, UnicodeError):
        return None
