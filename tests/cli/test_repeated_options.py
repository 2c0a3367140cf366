"""No value on a command line is dropped in silence."""

import json
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("words", "option"),
    [
        ("tree --config-dir a --config-dir b", "--config-dir"),
        ("--budget=1 --budget 2", "--budget"),
        ("usage --since 1d --all --since 2d", "--since"),
        ("check --max-cost 1 --max-cost 50", "--max-cost"),
        ("guard install --max-cost 1 --max-cost 50", "--max-cost"),
        ("statusline install --project a", "--project"),
    ],
)
def test_an_option_that_takes_one_value_is_refused_a_second(stage, words, option):
    result = stage.run(*words.split())
    assert result.exit_code == 2
    assert f"{option} takes one value" in result.stderr
    assert not (stage.project / ".claude").exists()


def test_flags_and_lists_can_be_repeated(stage):
    stage.define("worker")
    assert stage.run("lint", "--json", "--json", "--ignore", "no-tools", "--ignore", "unknown-tool").exit_code == 0


def test_a_value_that_looks_like_an_option_is_no_repeat(stage):
    stage.script.play()
    assert "takes one value" not in stage.run("tree", "--agent", "--agent").stderr


def test_the_status_line_names_the_fault_in_its_line():
    command = [sys.executable, "-m", "agenttop", "statusline", "--project", "a", "--project=b"]
    assert b"only once" in subprocess.check_output(command, input=b"{}")


def test_the_guard_names_the_repeat_and_holds_to_the_last_value(stage):
    stage.script.play()
    event = {"tool_name": "Agent", "transcript_path": str(stage.script.transcript), "cwd": str(stage.project)}
    command = [sys.executable, "-m", "agenttop", "guard", "--max-depth", "3", "--max-depth=0"]
    answer = json.loads(subprocess.check_output(command, input=json.dumps(event).encode()))
    assert "--max-depth takes one value" in answer["systemMessage"]
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
