"""Advice to drop tools is never applied unasked, and a tool that is then missed does not go unseen."""

import shutil
import time

import pytest
from helpers import START

from agenttop.demo.actor import SONNET
from agenttop.demo.story import write_demo

REFUSAL = "<tool_use_error>Error: No such tool available: {}</tool_use_error>"


@pytest.fixture
def demo(stage):
    stage.script.pending.clear()
    shutil.rmtree(stage.project)
    stage.script = write_demo(stage.home, START)
    stage.script.play()
    return stage


def tool_savings(stage, *words):
    savings = stage.json("profile", *words)["savings"]
    return [each for each in savings if any(change.startswith("investigator.tools") for change in each["changes"])]


def test_fewer_tools_is_not_the_same_work_and_is_patched_only_on_request(demo):
    (saving,) = tool_savings(demo)
    assert not saving["same_work"]
    patch = demo.run("profile", "--patch").stdout
    assert "+  cacheTtl: 1h" in patch
    assert "+tools:" not in patch
    asked = [f"--what-if={change}" for change in saving["changes"]]
    assert "+tools:" in demo.run("profile", "--patch", *asked).stdout
    assert "if the answers stay the same" in demo.run("profile", *asked).stdout


def test_fewer_tools_are_not_advised_while_one_run_of_the_type_is_at_work(demo):
    script, main = demo.session("Again.", time.time() - 30, seed=7)
    agent = main.spawn("investigator", "Look", "Look.", SONNET)
    call = agent.begin("Read", file_path="a.md")
    script.play()
    assert tool_savings(demo, "--all") == []
    agent.finish(call, "ok")
    main.collect(agent.answer("Done.")).answer("Done.")
    script.play()
    assert tool_savings(demo, "--all")


def call(stage, tool, error=REFUSAL, agent_type="clerk"):
    agent = stage.main.spawn(agent_type, "Count", "Count the invoices.")
    agent.use(tool, error.format(tool), error=True, command="wc -l")
    stage.main.collect(agent.answer("About ten."))
    return agent


@pytest.mark.parametrize(
    ("fields", "fix"),
    [({"tools": "Read"}, "Add Bash to tools in clerk.md"), ({"disallowedTools": "Bash"}, "out of disallowedTools")],
)
def test_a_call_to_a_tool_that_the_definition_lacks_is_one_warning(stage, fields, fix):
    stage.define("clerk", **fields)
    first = call(stage, "Bash")
    second = call(stage, "Bash")
    found = stage.findings()["missing-tool"]
    assert (found["severity"], found["agent"], found["others"]) == ("warning", first.id, [second.id])
    assert fix in found["fix"]
    assert stage.run("check", "--fail-on", "missing-tool").exit_code == 1


def test_a_type_that_is_on_no_disk_is_judged_by_the_refusal(stage):
    call(stage, "Bash")
    assert "clerk called Bash" in stage.findings()["missing-tool"]["message"]


@pytest.mark.parametrize(
    ("fields", "tool", "error"),
    [
        ({"tools": "Read"}, "Bash", "Exit code 1"),
        ({"tools": "Bash(git *)"}, "Bash", REFUSAL),
        ({"tools": "Task"}, "Agent", REFUSAL),
        ({"tools": "mcp__db"}, "mcp__db__query", REFUSAL),
        ({"tools": "mcp__db__*"}, "mcp__db__query", REFUSAL),
        ({}, "Imagined", REFUSAL),
    ],
)
def test_a_failure_that_the_definition_did_not_cause_is_no_missing_tool(stage, fields, tool, error):
    stage.define("clerk", **fields)
    call(stage, tool, error)
    assert "missing-tool" not in stage.findings()
