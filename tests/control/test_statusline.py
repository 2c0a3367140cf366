import json
import os
import subprocess
import sys
import time

import pytest
from rich.cells import cell_len

from agenttop.control.state.limits import latest_uses

LOCAL = ".claude/settings.local.json"


@pytest.fixture
def busy(stage):
    stage.script.pending.clear()
    stage.script, stage.main = stage.session("A secret prompt.", start=time.time() - 230)
    lead = stage.main.spawn("lead", "A secret label", "Lead.")
    lead.collect(lead.spawn("審査\x1b[2J", "Crash", "Test.").fail("API Error: 529"))
    lead.spawn("worker", "Slow", "Test.").begin("Bash", command="make")
    stage.script.play()
    return stage


def line(stage, columns="200", stdin=None, **fields):
    event = {"transcript_path": str(stage.script.transcript), "cwd": str(stage.project), **fields}
    command = [sys.executable, "-m", "agenttop", "statusline"]
    stdin = json.dumps(event).encode() if stdin is None else stdin
    done = subprocess.run(command, input=stdin, capture_output=True, env=os.environ | {"COLUMNS": columns})
    assert (done.returncode, done.stderr, done.stdout.count(b"\n")) == (0, b"", 1)
    return done.stdout.decode().rstrip("\n")


def test_it_says_who_works_what_it_costs_and_what_is_wrong(busy):
    said = line(busy)
    assert said.startswith(f"● 2 at work · depth 2 · ${busy.json('usage')['total']['cost_usd']:.2f} · ✗ ")
    assert (" failed · cache expires in 1m" in said, "\x1b" in said) == (True, False)
    assert not any(b"secret" in path.read_bytes() for path in busy.home.rglob("*.line"))


@pytest.mark.parametrize("columns", [1, 12, 30, 60])
def test_it_fits(busy, columns):
    assert 0 < cell_len(line(busy, str(columns))) <= columns


@pytest.mark.parametrize("stdin", [b"", b"[", b"[]", b"{}", b"\xff\x00", b'{"transcript_path": 5, "rate_limits": []}'])
def test_any_input_gets_one_line(stage, stdin):
    assert line(stage, "x", stdin).startswith("agenttop: ")


def test_a_session_with_no_file_yet_costs_nothing(stage):
    assert line(stage) == "$0.00"


def test_news_show_at_a_later_call(busy):
    line(busy)
    busy.main.spawn("worker", "More", "Work.")
    busy.script.play()
    deadline = time.time() + 30
    while "3 at work" not in (said := line(busy)) and time.time() < deadline:
        time.sleep(0.2)
    assert "3 at work" in said


def test_the_limit_that_was_heard_last_is_kept_though_it_fell(busy):
    reset = int(time.time()) + 3600
    world = busy.world()
    idle, _ = busy.session("An older prompt.", time.time() - 600, seed=1)
    idle.play()
    os.utime(idle.transcript, (time.time() - 600,) * 2)

    def kept_after(script, percent, resets_at=reset):
        limits = {"five_hour": {"used_percentage": percent, "resets_at": resets_at}, "seven_day": None}
        assert line(busy, rate_limits=limits, transcript_path=str(script.transcript)).endswith(f"5h {percent}%")
        (use,) = latest_uses(world.state, str(busy.config), time.time())
        return use.percent

    assert kept_after(busy.script, 62) == 62
    assert kept_after(idle, 55) == 62
    assert kept_after(busy.script, 40) == 40
    assert kept_after(idle, 55) == 40
    assert kept_after(idle, 3, resets_at=reset - 900) == 3  # Another account.
    assert latest_uses(world.state, str(busy.config), reset + 1) == []


def test_install_and_uninstall_leave_the_rest(stage):
    path = stage.write(LOCAL, text := '{\n\t"env": {"A": "b"}\n}\n')
    assert [stage.run("statusline", "install").exit_code for _ in range(2)] == [0, 0]
    installed = json.loads(path.read_text())["statusLine"]
    assert installed["refreshInterval"] > 0
    assert subprocess.check_output(installed["command"], shell=True, input=b"{}").startswith(b"agenttop: ")
    stage.run("statusline", "uninstall")
    assert path.read_text() == text


@pytest.mark.parametrize(
    "file", [".claude/settings.json", "shop/.claude/settings.json", f"shop/{LOCAL}", "managed/managed-settings.json"]
)
def test_the_users_own_status_line_stays_at_any_scope(stage, file):
    path = stage.write(file, theirs := {"statusLine": {"type": "command", "command": "mine.sh"}}, stage.home)
    result = stage.run("statusline", "install")
    stage.run("statusline", "uninstall")
    assert (result.exit_code, str(path) in result.stderr, json.loads(path.read_text())) == (1, True, theirs)
    assert len(stage.catalog().settings.status_lines) == 1
