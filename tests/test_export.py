import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from google.protobuf.json_format import ParseDict
from helpers import START
from markdown_it import MarkdownIt
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from agenttop.sim.actor import Actor

SECRETS = (
    "secret-title",
    "secret-prompt",
    "secret-command",
    "secret-output",
    "secret-result",
    "secret-hook",
    "secret-stray",
)


@pytest.fixture
def run(stage):
    stage.script.pending.clear()
    main = Actor.main(stage.script, "secret-title")
    lead = main.spawn("lead", "Lead", "secret-prompt")
    for _ in range(3):
        lead.use("Bash", "secret-output", 2, error=True, command="secret-command")
    lead.collect(lead.spawn("worker", "Crash", "secret-prompt").fail("API Error: 529"))
    lead.be_refused("worker", "Blocked", "secret-prompt", "A hook says: secret-hook")
    Actor(stage.script, parent=main).hear("secret-stray")
    main.collect(lead.answer("secret-result")).answer("secret-result").close()
    stage.script.play()
    return stage


def parsed(text):
    """OTLP JSON is protobuf's, but for ids in hex."""
    document = json.loads(text)
    for span in document["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for key in {"traceId", "spanId", "parentSpanId"} & span.keys():
            span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
    return ParseDict(document, ExportTraceServiceRequest())


def spans_of(request):
    return list(request.resource_spans[0].scope_spans[0].spans)


def attributes(span):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in span.attributes}


@pytest.mark.parametrize("form", ["markdown", "otlp"])
def test_text_is_left_out_unless_it_is_asked_for(run, form):
    bare, full = (run.run("export", "--format", form, *more).stdout for more in ((), ("--content",)))
    assert ("secret" in bare, str(run.home) in bare, "API Error: 529" in bare) == (False, False, True)
    assert [secret for secret in SECRETS if secret not in full] == []


def test_the_report_has_the_tree_costs_and_findings(run):
    report = run.run("export", "--format", "markdown").stdout
    assert all(part in report for part in ("├ ✗ Crash", "## Cost by depth", "| `lead` | 1 |", "**looping**"))


def test_users_text_stays_text_in_the_report(stage):
    text = "``` `x` | <img src=x> [a](http://b) **c** @d\n# e\n````\n\x1b[2J"
    stage.main.spawn(text, text, text).use(text, text, command=text).fail(text)
    stage.script.play()
    report = stage.run("export", "--format", "markdown", "--content").stdout
    html = MarkdownIt("commonmark").enable("table").render(report)
    assert not any(tag in html for tag in ("<img", "<a ", "<strong>c", "<h1>e", "\x1b"))
    assert html.count("<td") == 4 * 5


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


@contextmanager
def backend(status):
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append((self.path, ExportTraceServiceRequest.FromString(body)))
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


@pytest.fixture
def no_exporter_settings(monkeypatch):
    for name in ("OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_COMPRESSION", "OTEL_SDK_DISABLED"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_what_is_sent_is_what_is_printed(run, no_exporter_settings):
    def essence(request):
        return [
            (s.span_id, s.parent_span_id, s.name, s.end_time_unix_nano, s.status, attributes(s))
            for s in spans_of(request)
        ]

    with backend(200) as (url, received):
        result = run.run("export", "--format", "otlp", "--endpoint", url)
    ((path, request),) = received
    assert (result.exit_code, result.stdout, path) == (0, "", "/v1/traces")
    assert essence(request) == essence(parsed(run.run("export", "--format", "otlp").stdout))


def test_a_failed_send_exits_1_with_the_cause(run, no_exporter_settings):
    with backend(401) as (url, _):
        result = run.run("export", "--format", "otlp", "--endpoint", url)
    assert (result.exit_code, "401" in result.stderr) == (1, True)


def test_output_goes_to_a_file_but_never_under_the_config_folder(run):
    good, bad = run.home / "report.md", run.config / "report.md"
    assert run.run("export", "--format", "markdown", "--output", str(good)).stdout == ""
    assert good.read_text(encoding="utf-8").startswith("# Claude Code run")
    assert (run.run("export", "--format", "markdown", "--output", str(bad)).exit_code, bad.exists()) == (1, False)
