"""The help groups the commands, and the list of sessions leaves out those in which nothing was asked."""

import subprocess
import sys

import pytest
from click.testing import CliRunner
from helpers import START, respond

from agenttop.cli.group import COMMANDS, agenttop
from agenttop.demo.actor import Actor
from agenttop.demo.script import Script


def test_the_help_lists_each_command_once_under_its_job_and_uncut():
    text = CliRunner().invoke(agenttop, ["--help"], terminal_width=78).stdout
    rows = [row.split(maxsplit=1) for row in text.splitlines()]
    for entry in COMMANDS.values():
        assert rows.count([entry.name, entry.summary]) == 1
    assert text.index("Spend less:") < text.index("  profile ") < text.index("Design agents:") < text.index("  lint ")


def test_the_help_imports_no_command():
    program = "import sys; from agenttop.cli.group import agenttop; agenttop(['-h'], standalone_mode=False);"
    done = subprocess.run([sys.executable, "-c", program + "print(*sys.modules)"], capture_output=True, text=True)
    imported = set(done.stdout.split())
    assert "agenttop.cli.group" in imported
    assert not imported & {entry.module for entry in COMMANDS.values()}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_listed_command_exists(name):
    assert CliRunner().invoke(agenttop, [name, "--help"]).exit_code == 0


def test_sessions_with_no_prompt_share_a_row_unless_they_did_work(stage):
    stage.script.play()
    for seed in (1, 2, 3):
        script = Script(stage.config, stage.project, START, seed)
        main = Actor(script)
        main.row("user", message={"role": "user", "content": "A hook's greeting."}, isMeta=True)
        if seed == 2:
            warm_up = Actor(script, parent=main)
            warm_up.hear("Warmup")
            respond(warm_up, input_tokens=1_000_000, output_tokens=1)
        if seed == 3:
            respond(main, input_tokens=10, output_tokens=1)
        script.play()
    text = stage.run("sessions").stdout
    assert "Do the job." in text
    assert text.count("(no prompt)") == 1
    assert text.splitlines()[-1].startswith("2 sessions with no prompt")
    assert text.endswith("$2.00\n")
    assert len(stage.json("sessions")["sessions"]) == 4
