"""With a shell script in Claude Code's place."""

import os
import sys

import pytest

from contract import __main__ as command
from contract import sandbox

LOOK_AROUND = """#!/bin/sh
cd "$HOME"
env > environment
cat /proc/net/dev > network
cat /proc/[0-9]*/cmdline > processes
cat "{secret}" > secret
touch "{source}/intruder" || echo refused > source
exit 1
"""


@pytest.fixture
def stand_in(tmp_path, scratch_home):
    try:
        sandbox.unshare()
    except sandbox.NotIsolated as error:
        pytest.skip(str(error))
    (scratch_home / "secret").write_text("private")
    program = tmp_path / "stand-in"
    program.write_text(LOOK_AROUND.format(secret=scratch_home / "secret", source=os.path.dirname(sandbox.__file__)))
    program.chmod(0o755)
    return program


def test_the_program_sees_nothing_of_the_user(stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("USERS_OWN", "private")
    (fault,) = sandbox.perform("print", stand_in, tmp_path / "run").ledger.faults
    assert "exited with 1" in fault
    seen = {path.name: path.read_text() for path in (tmp_path / "run" / "home").iterdir() if path.is_file()}
    assert "HOME=/stage/home" in seen["environment"]
    assert "USERS_OWN" not in seen["environment"]
    assert "lo:" in seen["network"]
    assert "contract.inside" in seen["processes"]
    assert "pytest" not in seen["processes"]
    assert (seen["secret"], seen["source"]) == ("", "refused\n")


def test_a_home_that_would_be_in_sight_stops_the_run(stand_in, tmp_path, scratch_home, monkeypatch):
    monkeypatch.setattr(sandbox, "_SYSTEM", (*sandbox._SYSTEM, str(scratch_home)))
    with pytest.raises(sandbox.NotIsolated, match=f"it sees {scratch_home}"):
        sandbox.perform("print", stand_in, tmp_path / "run")
    assert not any((tmp_path / "run" / "home").iterdir())


def test_a_namespace_that_was_not_left_stops_the_run(stand_in, tmp_path, monkeypatch):
    leaky = [word for word in sandbox.unshare() if word != "--uts"]
    monkeypatch.setattr(sandbox, "unshare", lambda: leaky)
    with pytest.raises(sandbox.NotIsolated, match="shares these namespaces: uts"):
        sandbox.perform("print", stand_in, tmp_path / "run")


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_elsewhere_it_says_so_and_installs_nothing(platform, monkeypatch, capsys):
    monkeypatch.setattr(command, "install", lambda *_: pytest.fail("it went on"))
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(sys, "platform", platform)
        assert command.main([]) == 2
    assert "cannot be isolated here, so it was not started" in capsys.readouterr().err
