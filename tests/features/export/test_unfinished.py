"""A backend keeps the first version of each span, so what is exported early must not turn out wrong."""

import time

import pytest
from helpers import Stage, rewrite
from test_otlp import attributes, export, no_exporter_settings, parsed, send, sent_spans, spans_of  # noqa: F401


@pytest.fixture
def stage(scratch_home):
    """Its session began a minute ago, and so counts as open."""
    stage = Stage(scratch_home)
    stage.script, stage.main = stage.session("Count the stock.", start=time.time() - 60)
    return stage


def printed_spans(stage):
    return {span.span_id: span for span in spans_of(parsed(export(stage).stdout))}


def test_nothing_is_sent_while_the_main_conversation_works(stage):
    stage.main.begin("Bash", command="make")
    stage.script.play()
    result, received = send(stage)
    assert (result.exit_code, received) == (1, [])
    assert "nothing was sent: the session has the main conversation at work" in result.stderr


def test_nothing_is_sent_until_a_background_agent_has_ended(stage, tmp_path):
    worker = stage.main.spawn("worker", "Count", "Count them.", background=True)
    call = worker.begin("Bash", command="make")
    stage.main.answer("It has started.")
    stage.script.play()
    result, received = send(stage, "--output", str(tmp_path / "trace.json"))
    assert (result.exit_code, received) == (1, [])
    assert "1 subagent at work" in result.stderr
    assert spans_of(parsed((tmp_path / "trace.json").read_text()))

    worker.finish(call, "ok")
    stage.main.collect(worker.answer("Twelve.")).answer("There are twelve.").close()
    stage.script.play()
    result, received = send(stage)
    statuses = [attributes(span).get("agenttop.status") for span in sent_spans(received)]
    assert (result.exit_code, statuses.count("done")) == (0, 2)
    assert "still open" not in result.stderr


def test_an_open_session_at_rest_is_exported_with_a_warning(stage):
    stage.main.answer("There are twelve.")
    stage.script.play()
    sent, received = send(stage)
    assert len(sent_spans(received)) == 2
    for result in (sent, export(stage)):
        assert result.exit_code == 0
        assert "the session is still open" in result.stderr


def test_a_spawn_keeps_its_span_when_its_transcript_appears(stage):
    worker = stage.main.spawn("worker", "Count", "Count them.")
    held_back = [write for write in stage.script.pending if write.path != stage.script.transcript]
    stage.script.pending = [write for write in stage.script.pending if write not in held_back]
    stage.script.play()
    early = printed_spans(stage)
    assert "invoke_agent worker" in [span.name for span in early.values()]

    stage.script.pending += held_back
    stage.main.collect(worker.answer("Twelve.")).answer("There are twelve.").close()
    stage.script.play()
    late = printed_spans(stage)
    assert early.keys() <= late.keys()
    for span_id, span in early.items():
        assert (late[span_id].name, late[span_id].parent_span_id) == (span.name, span.parent_span_id)


def test_two_agents_that_name_one_call_have_a_span_each(stage):
    first = stage.main.spawn("worker", "First", "Count them.").answer("Twelve.")
    second = stage.main.spawn("worker", "Second", "Count again.").answer("Twelve.")
    rewrite(stage.script, lambda path, row: (path, row | {"toolUseId": first.call_id} if "toolUseId" in row else row))
    stage.main.close()
    stage.script.play()
    agents = {attributes(span).get("gen_ai.agent.id") for span in printed_spans(stage).values()}
    assert {first.id, second.id} <= agents
