"""The Messages API on loopback, in the director's words."""

from __future__ import annotations

import json
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from uuid import uuid4

from contract.director import Director, Reply
from contract.ledger import Json
from contract.request import Request
from contract.script import Fail
from contract.window import Window

_JSON, _EVENTS = "application/json", "text/event-stream"


@contextmanager
def serving(director: Director, faults: list[str], window: Window | None = None) -> Iterator[str]:
    """Yields its address. With a window, it answers as it would a subscriber."""

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                status, kind, text = _response(director, urlsplit(self.path).path, body, window)
            except Exception as error:
                faults.append(f"the API could not answer a request to {self.path}: {error!r}")
                status, kind, text = _rejection(400, "the contract's API is at a loss")
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text)))
            self.send_header("Request-Id", f"req_{uuid4().hex}")
            for name, value in window.headers().items() if window else ():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode("ascii"))

        def log_message(self, format: str, *args: object) -> None:
            """The ledger is the log."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _response(director: Director, path: str, data: bytes, window: Window | None) -> tuple[int, str, str]:
    if path == "/v1/messages/count_tokens":
        return 200, _JSON, json.dumps({"input_tokens": Request(json.loads(data)).tokens})
    if path != "/v1/messages":
        return _rejection(404, f"the contract's API has no {path}")
    if window and not window.admits():
        return _rejection(429, "the five-hour limit is used up")
    request = Request(json.loads(data))
    if isinstance(reply := director.reply_to(request), Fail):
        return _rejection(400, reply.message)
    message, ending = _message(request, reply), _ending(request, reply)
    if not request.body.get("stream"):
        return 200, _JSON, json.dumps(message | ending)
    return 200, _EVENTS, "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(message, ending))


def _rejection(status: int, why: str) -> tuple[int, str, str]:
    return status, _JSON, json.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": why}})


def _message(request: Request, reply: Reply) -> Json:
    tokens = Counter(reply.tokens)
    writes = {f"ephemeral_{life}_input_tokens": tokens[f"cache_write_{life}"] for life in ("5m", "1h")}
    return {
        "type": "message",
        "id": f"msg_{uuid4().hex}",
        "role": "assistant",
        "model": request.model,
        "content": reply.content,
        "usage": {
            "input_tokens": tokens["input"],
            "output_tokens": tokens["output"],
            "cache_read_input_tokens": tokens["cache_read"],
            "cache_creation_input_tokens": sum(writes.values()),
            "cache_creation": writes,
        },
    }


def _ending(request: Request, reply: Reply) -> Json:
    """What is known only once the content is."""
    passed = {block["id"]: {"type": "evaluated", "outcome": "not_flagged"} for block in reply.content if "id" in block}
    ending: Json = {"stop_reason": "tool_use" if passed else "end_turn", "stop_sequence": None}
    if "safeguards" in request.body:
        # In auto mode, no call runs without the API's verdict on it.
        status = {"type": "available", "tool_uses": passed}
        ending["safeguard_results"] = [{"type": "dangerous_tool_use", "status": status}]
    return ending


def _events(message: Json, ending: Json) -> Iterator[Json]:
    output = message["usage"]["output_tokens"]
    so_far = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": min(output, 1)}}
    yield {"type": "message_start", "message": message | so_far}
    for index, block in enumerate(message["content"]):
        start, delta = _in_halves(block)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": output}}
    yield {"type": "message_stop"}


def _in_halves(block: Json) -> tuple[Json, Json]:
    if block["type"] == "tool_use":
        return block | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    key = "signature" if block["type"] == "thinking" else "text"
    return block | {key: ""}, {"type": f"{key}_delta", key: block[key]}
