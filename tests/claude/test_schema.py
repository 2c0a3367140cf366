"""Rows are declared strictly and some are skipped unread, and neither may change a figure."""

import json

import pytest
from helpers import START, named, respond, rewrite, whole

from agenttop.demo.actor import Actor
from agenttop.model.usage import Tokens
from agenttop.sessions.bodies import read_body
from agenttop.sessions.repository import SessionRepository
from contract.full_script import FullScript


@pytest.mark.parametrize(
    ("row", "usage"),
    [
        ({"cwd": 7, "version": [], "isMeta": "no", "requestedModel": {}}, {}),
        ({"timestamp": "yesterday", "attachment": 3, "data": "x"}, {}),
        ({}, {"cache_read_input_tokens": "many", "speed": 1, "iterations": {}, "cache_creation": []}),
        ({}, {"cache_read_input_tokens": -5, "iterations": [None, 3]}),
    ],
)
def test_an_odd_field_costs_only_itself(stage, row, usage):
    blocks = [5, {"type": "text", "text": "Done.", "name": {}, "is_error": "maybe"}]
    respond(stage.main, blocks, row=row, input_tokens=11, output_tokens=22, **usage)
    session = stage.read()
    assert (session.main.own.tokens, session.damage) == (Tokens(input=11, output=22), ())
    assert (session.main.status, read_body(session.main.result[0])) == ("done", "Done.")


@pytest.fixture
def full(stage):
    """With the copies of text that today's releases write around each request."""
    stage.script = FullScript(stage.config, stage.project, START, 5)
    main = Actor.main(stage.script, "Do the job.")
    main.collect(main.spawn("worker", "child", "Work.").use("Read", "text", file_path="a").answer("Read."))
    main.answer("Done.").close()
    return stage


def figures(session):
    return [(a.description, a.status, a.own, a.started, a.ended, len(a.work.steps)) for a in session.agents.values()]


def test_keys_in_another_order_give_the_same(full):
    writes = list(full.script.pending)
    assert any(write.data.startswith(b'{"type":"api-request-blob"') for write in writes)
    expected = figures(full.read())
    for path in {write.path for write in writes}:
        path.unlink(missing_ok=True)
    full.script.pending = writes
    rewrite(full.script, lambda path, row: (path, dict(reversed(row.items()))))
    assert figures(full.read()) == expected


@pytest.mark.parametrize("kind", [b'{"type":"api-request-blob"', b'"type":"prompt_snapshot"'])
def test_a_row_on_the_line_of_a_cut_copy_is_not_skipped_with_it(full, kind):
    expected = full.read().main.subtree
    lines = full.script.transcript.read_bytes().splitlines(keepends=True)
    copy = next(line for line in lines if kind in line[:200] and len(line) > 2000)
    last = max(number for number, line in enumerate(lines) if json.loads(line)["type"] == "assistant")
    lines[last] = copy[:1500] + lines[last]
    full.script.transcript.write_bytes(b"".join(lines))
    session = full.read()
    assert (session.main.subtree, session.skipped) == (expected, 1)


def test_all_that_entered_a_context_is_an_entry_with_a_size(full):
    session = full.read()
    entries = whole(session)[1][named(session, "child").id]
    assert {entry.kind for entry in entries if entry.size} >= {"setup", "tools", "message", "call", "result", "text"}
    (call,) = (entry for entry in entries if entry.kind == "call")
    assert (call.action, call.path) == ("read", str(full.project / "a"))
    assert call.request == named(session, "child").work.requests[0].id


def test_linking_agents_with_no_sidecar_takes_a_few_looks_each(stage, monkeypatch):
    for number in range(300):
        stage.main.spawn("worker", f"part {number}", "Check it." if number % 2 else f"Check {number}.").begin("Read")
    rewrite(stage.script, lambda path, row: (path, row) if path.suffix == ".jsonl" else None)
    stage.script.play()
    looks = []
    monkeypatch.setattr("agenttop.claude.transcripts.link._Call.was_made_by", lambda *_: looks.append(1) or True)
    session = SessionRepository(stage.world(START + 600)).open(str(stage.script.transcript))
    assert (len(session.agents), all(agent.linked for agent in session.agents.values())) == (301, True)
    assert 300 <= len(looks) < 3000
