"""Older releases can write the row of a spawn's result before that of its call."""

import pytest
from helpers import drop_files


@pytest.mark.parametrize("has_files", [True, False])
@pytest.mark.parametrize("is_refused", [True, False])
def test_the_order_of_the_two_rows_changes_nothing(stage, has_files, is_refused):
    if is_refused:
        call = stage.main.begin("Agent", description="Survey", prompt="Go.", subagent_type="absent")
        stage.main.finish(call, "Agent type 'absent' not found. Available agents: worker", error=True)
    else:
        stage.main.collect(stage.main.spawn("worker", "Survey", "Go.", background=False).answer("Done."))
    stage.main.answer("Done.").close()
    if not has_files:
        drop_files(stage)
    in_order = stage.agents()["Survey"]
    assert in_order["status"] == ("refused" if is_refused else "done")

    rows = stage.script.transcript.read_bytes().splitlines(keepends=True)
    call_at = next(index for index, row in enumerate(rows) if b'"tool_use"' in row)
    result_at = next(index for index, row in enumerate(rows) if b'"tool_result"' in row)
    rows.insert(call_at, rows.pop(result_at))
    stage.script.transcript.write_bytes(b"".join(rows) + b"\n")
    assert stage.agents()["Survey"] == in_order
