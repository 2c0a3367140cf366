"""A cap cannot hold behind a gateway that reports no usage."""

import json

import pytest
from helpers import respond

from agenttop.control.guard.hook import answer_to
from agenttop.model.guard import Guard


def answer_to_spawn(stage, guard):
    stage.script.play()
    event = {"transcript_path": str(stage.script.transcript), "cwd": str(stage.project), "tool_name": "Agent"}
    return answer_to(guard, json.dumps(event).encode(), [])


def run_with(stage, counts):
    for count in counts:
        respond(stage.main, input_tokens=count, output_tokens=count)
    stage.main.close(0.0 if not any(counts) else 0.01)


@pytest.mark.parametrize("counts", [[0], [0, 0, 0], [50, 0, 0, 50]])
def test_a_cap_refuses_spawns_and_check_fails(stage, counts):
    run_with(stage, counts)
    for guard in (Guard(max_cost=5), Guard(max_branch_cost=5)):
        output = answer_to_spawn(stage, guard)["hookSpecificOutput"]
        assert output["permissionDecision"] == "deny"
        assert "no token counts" in output["permissionDecisionReason"]
    assert answer_to_spawn(stage, Guard(max_depth=3)) == {}
    result = stage.run("check", "--max-cost", "5")
    assert result.exit_code == 1
    assert "no token counts" in result.stdout


@pytest.mark.parametrize("counts", [[0, 50], [50, 0], [50, 0, 50, 0]])
def test_an_odd_response_refuses_nothing(stage, counts):
    run_with(stage, counts)
    assert answer_to_spawn(stage, Guard(max_cost=5)) == {}
    assert stage.run("check", "--max-cost", "5").exit_code == 0


def test_a_first_response_that_still_streams_refuses_nothing(stage):
    respond(stage.main, stop=None)
    assert answer_to_spawn(stage, Guard(max_cost=5)) == {}
