"""A long first reading shows its progress on a terminal, and nowhere else."""

import os
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty", reason="Windows has no pty")
IMPATIENT = "import agenttop.cli.reading as r, agenttop.__main__ as m; r._QUIET_SECONDS = -1; m.main()"


def errors_of(stage, command, to):
    stage.script.play()
    program = [sys.executable, "-c", IMPATIENT, command]
    return subprocess.run(program, cwd=stage.project, stdout=subprocess.DEVNULL, stderr=to, check=True).stderr


@pytest.mark.parametrize("command", ["tree", "usage"])
def test_it_is_shown_on_a_terminal_and_wiped(stage, command):
    master, slave = pty.openpty()
    errors_of(stage, command, slave)
    *_, shown, wiped, _ = os.read(master, 4096).decode().split("\r")
    os.close(master)
    os.close(slave)
    assert (shown[:8], shown[-1], wiped) == ("Reading ", "%", " " * len(shown))


def test_a_pipe_gets_none(stage):
    assert errors_of(stage, "tree", subprocess.PIPE) == b""
