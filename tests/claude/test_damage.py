"""A damaged line or file costs only itself, and is counted."""

import json

import pytest
from helpers import START, named, respond

from agenttop.model.usage import Tokens
from agenttop.sessions.bodies import read_body


def three_rows(stage, text="Two."):
    for words, output in (("One.", 100), (text, 20), ("Three.", 3)):
        respond(stage.main, words, output_tokens=output)
    lines = [write.data for write in stage.script.pending]
    stage.script.play()
    return lines


@pytest.mark.parametrize(
    ("damage", "output", "skipped"),
    [
        (lambda a, b, c: a + b + c[:-1], 123, 0),
        (lambda a, b, c: a + b + c[:-30], 120, 0),
        (lambda a, b, c: a[:-1] + b + c, 123, 0),
        (lambda a, b, c: a + b[:-30] + c, 103, 1),
        (lambda a, b, c: a + b[: b.index(b'"message":') + 10] + c, 103, 1),
        (lambda a, b, c: a + b"\0" * 5000 + b + c, 123, 1),
        (lambda a, b, c: a + b"not json\n[1]\n\n" + b + c, 123, 2),
        (lambda a, b, c: a + b"[" * 100_000 + b"\n" + b + c, 123, 1),
        (lambda a, b, c: a + b + a + b + c, 123, 0),
        (lambda a, b, c: a + b.replace(b"Two", b"\xff\xfe") + c, 123, 0),
        (lambda a, b, c: (a + b + c).replace(b"\n", b"\r\n"), 123, 0),
        (lambda a, b, c: b"\xef\xbb\xbf" + a + b + c, 123, 0),
        (lambda a, b, c: a + b.replace(b"2026", b"2025") + c, 123, 0),
        (lambda a, b, c: a + b'{"type": "from-the-future"}\n' + b + c, 123, 0),
    ],
    ids=[
        "no last newline",
        "unfinished last line",
        "two records on a line",
        "a cut record",
        "cut where a value starts",
        "NULs",
        "no records",
        "endless nesting",
        "rows appended again",
        "not UTF-8",
        "CRLF",
        "byte order mark",
        "time going backwards",
        "an unknown type",
    ],
)
def test_damage(stage, damage, output, skipped):
    prompt, *rows = three_rows(stage)
    stage.script.transcript.write_bytes(prompt + damage(*rows))
    session = stage.read()
    assert session.main.own.tokens == Tokens(output=output)
    assert sum(each.times for each in session.damage) == skipped
    assert read_body(session.main.result[0]) == ("Three." if output % 10 else "Two.")
    assert len(session.main.work.steps) == 1 + sum(digit != "0" for digit in str(output))


@pytest.mark.parametrize(("written", "read"), [(b"a\\ud83db", "a?b"), ("a\u2028b".encode(), "a\u2028b")])
def test_lone_surrogates_and_line_separators(stage, written, read):
    stage.script.transcript.write_bytes(b"".join(three_rows(stage)).replace(b"Three.", written))
    session = stage.read()
    assert (read_body(session.main.result[0]), session.damage) == (read, ())


def test_a_damaged_sidecar_costs_only_itself(stage):
    child = stage.main.spawn("worker", "child", "Work.").answer("Done.")
    stage.main.collect(child)
    stage.script.play()
    child.path.with_suffix(".meta.json").write_text('{"agentType": ')
    session = stage.read()
    assert (named(session, "child").type, len(session.damage)) == ("worker", 1)


def test_secret_keys_beside_the_registry_are_never_opened(stage):
    entry = {"pid": 1, "sessionId": stage.script.session, "status": "waiting", "waitingFor": "x"}
    stage.write("sessions/1.abc.key", json.dumps(entry), stage.config)
    assert stage.read(START + 5).liveness.waiting_for is None
