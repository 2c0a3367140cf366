import base64
import gzip
import json
import os
import socket
import subprocess
import sys
import threading
import tracemalloc
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from google.protobuf.json_format import ParseDict
from google.rpc.status_pb2 import Status
from helpers import START, respond, troubled_run
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

PROTOBUF, JSON, HTML, TEXT = (
    {"Content-Type": kind} for kind in ("application/x-protobuf", "application/json", "text/html", "text/plain")
)
OK = (200, PROTOBUF, b"")


@pytest.fixture(autouse=True)
def no_exporter_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def run(stage):
    return troubled_run(stage, output="é" * 100)


def with_results(stage, *results):
    for result in results:
        stage.main.use("Read", result, file_path="a.py")
    stage.script.play()
    return stage


@contextmanager
def collector(*replies):
    """Gives each reply in turn, and the last from then on."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, headers, answer = replies[min(len(received), len(replies) - 1)]
            received.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", received
        finally:
            server.shutdown()


def export(stage, *words, **environment):
    return stage.run("export", "--format", "otlp", *words, env=environment)


def send(stage, *words, replies=(OK,), tail="", **environment):
    with collector(*replies) as (url, received):
        return export(stage, "--endpoint", url + tail, *words, **environment), received


def in_a_process(stage, *words, prelude="", **environment):
    """Where nothing of pytest's stands between a library's log and standard error."""
    command = [sys.executable, "-c", f"{prelude}\nfrom agenttop.__main__ import main; main()", "export", *words]
    command += ["--format", "otlp", "--project", str(stage.project)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)


def partial(rejected, message):
    success = {"rejected_spans": rejected, "error_message": message}
    return 200, PROTOBUF, ExportTraceServiceResponse(partial_success=success).SerializeToString()


def sent_spans(received):
    return [span for post in received for span in spans_of(ExportTraceServiceRequest.FromString(post.body))]


def agreed(stage, *words, **environment):
    """The trace, which is the same printed and sent."""
    result, (post,) = send(stage, *words, **environment)
    assert (result.exit_code, result.stdout) == (0, "")
    sent = ExportTraceServiceRequest.FromString(post.body)
    for span in spans_of(sent):
        span.ClearField("flags")
    assert sent == parsed(export(stage, *words, **environment).stdout)
    assert f", {len(spans_of(sent))} spans" in result.stderr
    return sent


def parsed(text):
    """OTLP JSON is protobuf's, but for ids in hex."""
    document = json.loads(text)
    for span in document["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for key in {"traceId", "spanId", "parentSpanId"} & span.keys():
            span[key] = base64.urlsafe_b64encode(bytes.fromhex(span[key])).decode()
    return ParseDict(document, ExportTraceServiceRequest())


def spans_of(request):
    return list(request.resource_spans[0].scope_spans[0].spans)


def attributes(span):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in span.attributes}


def test_the_trace_is_the_same_tree_with_true_times_and_usage_on_chat_spans_only(run):
    text = run.run("export", "--format", "otlp").stdout
    spans = {span.span_id: span for span in spans_of(parsed(text))}
    crashed = next(span for span in spans.values() if attributes(span).get("gen_ai.agent.description") == "Crash")
    path = [crashed]
    while path[-1].parent_span_id:
        path.append(spans[path[-1].parent_span_id])
    names = [
        "invoke_agent worker",
        "execute_tool Agent",
        "invoke_agent lead",
        "execute_tool Agent",
        "invoke_agent main",
    ]
    assert [span.name for span in path] == names
    assert (crashed.status.code, crashed.status.message, attributes(crashed)["agenttop.depth"]) == (
        2,
        "API Error: 529",
        2,
    )
    call = next(span for span in spans.values() if span.name == "execute_tool Bash")
    assert (call.start_time_unix_nano, call.end_time_unix_nano) == (int(START + 2) * 10**9, int(START + 4) * 10**9)
    billed = [span for span in spans.values() if any(key.startswith("gen_ai.usage") for key in attributes(span))]
    total = run.read().main.subtree
    assert ({span.name.split()[0] for span in billed}, len(billed)) == ({"chat"}, total.requests)
    assert sum(attributes(span)["gen_ai.usage.input_tokens"] for span in billed) == total.tokens.prompt
    assert sum(attributes(span)["agenttop.cost_usd"] for span in billed) == pytest.approx(total.cost)
    assert run.run("export", "--format", "otlp").stdout == text


@pytest.mark.parametrize("words", [(), ("--content",)])
def test_what_is_sent_is_what_is_printed(run, words):
    assert attributes(agreed(run, *words).resource_spans[0].resource)["service.name"] == "claude-code"


def test_cache_writes_have_both_names_and_a_replayed_response_is_one_span(stage):
    for actor in (stage.main, stage.main.spawn("worker", "Replay", "Work.")):
        respond(actor, id="msg_1", input_tokens=1, output_tokens=1, cache_creation_input_tokens=70)
    stage.script.play()
    (chat,) = (one for one in map(attributes, spans_of(agreed(stage))) if one.get("gen_ai.response.id") == "msg_1")
    assert [chat[f"gen_ai.usage.cache_{name}.input_tokens"] for name in ("write", "creation")] == [70, 70]


@pytest.mark.parametrize(("service", "expected"), [("", "listed"), ("named", "named")])
def test_the_resource_comes_from_the_environment(run, service, expected):
    settings = {"OTEL_SERVICE_NAME": service, "OTEL_RESOURCE_ATTRIBUTES": "service.name=listed, team = a%2Cb=c,oops,"}
    resource = attributes(agreed(run, **settings).resource_spans[0].resource)
    assert resource == {"service.name": expected, "service.version": run.script.version, "team": "a,b=c"}
    assert "entry 3 of OTEL_RESOURCE_ATTRIBUTES" in export(run, **settings).stderr


@pytest.mark.parametrize(
    ("general", "for_spans", "length"),
    [("9", "", 9), ("", "9", 9), ("5", "9", 9), ("9", "many", 9), ("0", "", 0), ("-1", "", 100)],
)
def test_span_attributes_keep_to_the_length_limit(run, general, for_spans, length):
    limits = {"OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT": general, "OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT": for_spans}
    trace = agreed(run, "--content", **limits)
    call = attributes(next(span for span in spans_of(trace) if span.name == "execute_tool Bash"))
    assert (call["gen_ai.tool.call.result"], call["agenttop.depth"]) == ("é" * length, 1)
    assert attributes(trace.resource_spans[0].resource)["service.name"] == "claude-code"


def test_only_the_command_line_says_where_to_send(run):
    with collector(OK) as (url, elsewhere):
        settings = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": url}
        assert spans_of(parsed(export(run, **settings).stdout))
        assert (len(send(run, **settings)[1]), elsewhere) == (1, [])


def test_headers_and_compression_come_from_the_environment(run):
    _, (post,) = send(run, OTEL_EXPORTER_OTLP_HEADERS="x-key=a%20b", OTEL_EXPORTER_OTLP_COMPRESSION="gzip")
    assert post.headers["x-key"] == "a b"
    assert spans_of(ExportTraceServiceRequest.FromString(gzip.decompress(post.body)))


@pytest.mark.parametrize(
    ("tail", "path"),
    [
        ("", "/v1/traces"),
        ("/", "/v1/traces"),
        ("?key=a", "/v1/traces?key=a"),
        ("/?to=a/#b", "/v1/traces?to=a/"),
        ("/in/?key=a", "/in?key=a"),
    ],
)
def test_the_path_is_added_before_the_query(run, tail, path):
    assert [post.path for post in send(run, tail=tail)[1]] == [path]


@pytest.mark.parametrize("url", ["", "hunter2", "http://", "http://me:hunter2/x@127.0.0.1", "http://[hunter2"])
def test_a_bad_url_is_a_usage_error(run, url):
    result = export(run, "--endpoint", url)
    assert (result.exit_code, "hunter2" in result.stderr) == (2, False)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_fails_and_is_not_followed(run, status):
    with collector((200, HTML, b"<html>Log in</html>")) as (login, followed):
        result, _ = send(run, replies=[(status, {"Location": f"{login}/login?ticket=hunter2"}, b"")])
    assert (result.exit_code, followed, "hunter2" in result.stderr) == (1, [], False)
    assert f"a redirect to {login}" in result.stderr


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((200, HTML, b"<!doctype html><title>Log in</title>"), "(text/html) is no OTLP response"),
        ((200, PROTOBUF, b"<html></html>"), "no OTLP response"),
        ((202, TEXT, b"hi"), "no OTLP response"),
        ((200, JSON, b'{"error": "log in"}'), "no OTLP response"),
        ((200, JSON, b"[]"), "no OTLP response"),
        ((200, JSON, b'{"partialSuccess": {"rejectedSpans": "2"}}'), "rejected 2 (no reason given)"),
        (partial(3, "too old"), "rejected 3 (too old)"),
        (partial(10**6, "too old"), "accepted 0 of"),
        ((304, {}, b""), "304"),
        ((302, {"Location": "http://["}, b""), "302"),
        ((401, HTML, b"<html></html>"), "401 Unauthorized\n"),
        ((400, PROTOBUF, Status(message="no tenant").SerializeToString()), "400 Bad Request: no tenant"),
    ],
)
def test_a_failed_send_exits_1_with_the_cause(run, reply, cause):
    result, _ = send(run, replies=[reply])
    assert (result.exit_code, result.stderr.count("\n"), "sent" in result.stderr) == (1, 1, False)
    assert cause in result.stderr


@pytest.mark.parametrize(
    "reply", [(204, {}, b""), (200, JSON, b"{ }\n"), (200, JSON, b'{"partialSuccess":{}}'), partial(0, "")]
)
def test_every_form_of_yes_is_a_success(run, reply):
    result, _ = send(run, replies=[reply])
    assert (result.exit_code, result.stderr.startswith("agenttop: sent trace")) == (0, True)


def test_a_warning_is_passed_on(run):
    result, _ = send(run, replies=[partial(0, "near your quota")])
    assert (result.exit_code, "near your quota" in result.stderr) == (0, True)


def test_the_last_attempt_decides(run):
    busy = (503, {"Retry-After": "0"}, b"")
    result, _ = send(run, replies=[busy, (403, {}, b"")])
    assert (result.exit_code, "403 Forbidden" in result.stderr, "Unavailable" in result.stderr) == (1, True, False)
    assert send(run, replies=[busy, OK])[0].exit_code == 0


def test_a_send_goes_on_after_a_rejection_and_counts_what_arrived(stage):
    with_results(stage, *["x" * 2_500_000] * 4)
    result, received = send(stage, "--content", replies=[partial(1, "too old"), OK, (413, {}, b"")])
    assert (result.exit_code, len(received)) == (1, 3)
    assert (
        f"accepted {len(sent_spans(received[:2])) - 1} of 9 spans: it rejected 1 (too old); then HTTP 413"
        in result.stderr
    )


def test_errors_hold_no_secret_of_the_url_or_the_headers(run):
    def stderr(url, headers):
        url = url.replace("//", "//me:hunter1@") + "/hunter2/v1/traces?key=hunter%2F3"
        settings = {"OTEL_EXPORTER_OTLP_HEADERS": headers, "OTEL_EXPORTER_OTLP_TIMEOUT": "1"}
        result = in_a_process(run, "--endpoint", url, **settings)
        assert (result.returncode, "hunter" in result.stderr, "Traceback" in result.stderr) == (1, False, False)
        return result.stderr

    with collector((401, TEXT, b"bad key: hunter1 /hunter2 hunter/3 hunter%2F3 hunter4")) as (url, _):
        assert "bad key: ***" in stderr(url, "x-key=Bearer%20hunter4,x-other: hunter5")
        assert "a header holds" in stderr(url, "x-key=hunter4%0Ax")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert "refused" in stderr(url, "")
        deaf.listen()
        assert "no answer in time" in stderr(url, "")


def test_requests_are_bounded_in_bytes(stage):
    result, received = send(with_results(stage, *["é" * 150_000] * 30), "--content")
    assert (result.exit_code, len(received), max(len(post.body) for post in received) <= 4_000_000) == (0, 3, True)
    printed = spans_of(parsed(export(stage, "--content").stdout))
    assert list(map(attributes, sent_spans(received))) == list(map(attributes, printed))


def test_a_span_too_large_for_a_request_is_cut_and_says_so(stage):
    text, file = "€" * 2_000_000, stage.home / "trace.json"
    result, received = send(with_results(stage, text, "short"), "--content", "--output", str(file))
    assert (result.exit_code, "text was cut in 1 of the spans" in result.stderr) == (0, True)
    assert max(len(post.body) for post in received) <= 4_000_000
    cut, whole = (attributes(span) for span in sent_spans(received) if span.name == "execute_tool Read")
    assert (cut["agenttop.truncated"], "agenttop.truncated" in whole) == (True, False)
    assert cut["gen_ai.tool.call.result"] == text[: max(len(cut["gen_ai.tool.call.result"]), 1_000_000)]
    assert text in (attributes(span).get("gen_ai.tool.call.result") for span in spans_of(parsed(file.read_text())))


def test_the_trace_is_never_held_whole(stage):
    with_results(stage, *["x" * 100_000] * 300)

    def peak(*words):
        tracemalloc.start()
        try:
            assert export(stage, "--output", str(stage.home / "trace.json"), *words).exit_code == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak("--content") - peak() < 20_000_000


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_gives_one_line_and_sends_nothing(run):
    result, received = send(run, "--output", "/dev/full")
    assert (result.exit_code, received) == (1, [])
    assert result.stderr == "agenttop: cannot write /dev/full: No space left on device\n"


def test_printing_needs_no_extra(run):
    prelude = "import sys; sys.modules.update(opentelemetry=None, requests=None, google=None)"
    assert in_a_process(run, prelude=prelude, OTEL_SERVICE_NAME="a").stdout == export(run, OTEL_SERVICE_NAME="a").stdout
    with collector(OK) as (url, _):
        result = in_a_process(run, "--endpoint", url, prelude=prelude)
    assert (result.returncode, "[otlp] extra" in result.stderr) == (1, True)
