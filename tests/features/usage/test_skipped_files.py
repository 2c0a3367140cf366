"""`usage` passes over files that cannot bear on its answer, and over no others."""

import time

from helpers import respond

from agenttop.sessions.transcript_ends import ends_before


def test_an_empty_transcript_counts_once_it_is_written(stage):
    script, main = stage.session("Job", time.time() - 60, 1)
    respond(main, "Done.", output_tokens=100)
    script.play()
    rows = script.transcript.read_bytes()
    script.transcript.write_bytes(b"")
    assert stage.json("usage", "--all", "--since", "1d")["rows"] == []
    script.transcript.write_bytes(rows)
    assert stage.json("usage", "--all", "--since", "1d")["total"]["tokens"]["output"] == 100


def test_only_a_file_that_names_no_time_is_older_than_everything(tmp_path):
    file = tmp_path / "session.jsonl"
    file.write_text('{"type":"summary","summary":"A title"}\n')
    assert ends_before(str(file), 1)
    file.write_text('{"type" : "user", "timestamp" : "2026-01-01T00:00:00Z"}\n')
    assert not ends_before(str(file), 1)
