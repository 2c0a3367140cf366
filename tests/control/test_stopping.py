"""Caps and orders: the part of the guard that runs on every call."""

import json
import subprocess
import sys
import time

import pytest
from helpers import respond, screen_text, sees

from agenttop.control.guard.hook import answer_to
from agenttop.control.session_reading import SessionReading
from agenttop.model.guard import Guard
from scripts.still import press

NO_LIMIT = Guard()


@pytest.fixture
def tree(stage):
    lead, other = (stage.main.spawn("worker", name, name) for name in ("Lead", "Other"))
    return stage.main, lead, lead.spawn("worker", "Below", "Below"), other


def event(actor, tool="Bash", name="PreToolUse", **arguments):
    actor.script.play()
    fields = {
        "hook_event_name": name,
        "transcript_path": str(actor.script.transcript),
        "cwd": str(actor.script.project),
    }
    return json.dumps(
        {**fields, "tool_name": tool, "tool_input": arguments, "agent_id": actor.id if actor.parent else None}
    ).encode()


def outcome(guard, *details, **arguments):
    faults = []
    answer = answer_to(guard, event(*details, **arguments), faults)
    assert not faults
    specific = answer.get("hookSpecificOutput", {})
    if specific.get("permissionDecision") == "deny":
        return "stopped" if answer.get("continue") is False else "refused"
    return specific.get("additionalContext", "")


def spend(actor, dollars):
    respond(actor, output_tokens=int(dollars * 100_000), stop="tool_use")


def age_digest(stage, seconds, took=0.1):
    (path,) = stage.home.rglob("*.guard")
    form, (_, _, calls), summary = json.loads(path.read_text())
    path.write_text(json.dumps([form, [time.time() - seconds, took, calls], summary]))


@pytest.mark.parametrize(("cap", "seconds"), [(5, 5), (500, 31)])
def test_a_slow_reading_is_trusted_no_longer_than_a_fast_one(stage, tree, monkeypatch, cap, seconds):
    monkeypatch.setattr("agenttop.control.state.digest.Digest.renew_in_background", lambda *_, **__: None)
    assert outcome(Guard(max_cost=cap), tree[1]) == ""
    age_digest(stage, seconds, took=3)
    spend(tree[0], cap)
    assert outcome(Guard(max_cost=cap), tree[1]) == "stopped"


@pytest.mark.parametrize("content", ["", "[2, 3]", "[2, [], []]", '{"form": 1, "at": 0, "cost": 0}'])
def test_a_damaged_or_older_digest_counts_as_none(stage, tree, content):
    assert outcome(Guard(max_cost=50), tree[1]) == ""
    (path,) = stage.home.rglob("*.guard")
    path.write_text(content)
    spend(tree[1], 50)
    assert outcome(Guard(max_cost=50), tree[1]) == "stopped"


def test_past_the_cap_subagents_stop_and_the_main_conversation_goes_on(stage, tree):
    (main, lead, below, other) = tree
    guard = Guard(max_cost=0.5)
    stage.write(".claude/skills/audit/SKILL.md", "---\ncontext: fork\n---\nAudit.")
    stage.write(".claude/skills/style/SKILL.md", "---\nname: style\n---\nWrite well.")
    assert [outcome(guard, each) for each in tree] == [""] * 4
    spend(below, 0.5)
    assert [outcome(guard, each) for each in (lead, below, other)] == ["stopped"] * 3
    assert outcome(guard, below, "SubagentHandback") == ""
    assert [outcome(guard, main, tool) for tool in ("Agent", "Workflow", "SendMessage")] == ["refused"] * 3
    assert outcome(guard, main, "Skill", skill="audit") == "refused"
    assert "the limit is $0.50" in outcome(guard, main, "Agent", name="PostToolUse")
    assert [outcome(guard, main), outcome(guard, main, "Skill", skill="style")] == ["", ""]
    assert outcome(Guard(max_cost=9), lead) == ""


def test_a_branchs_cap_leaves_its_siblings_alone(tree):
    (main, lead, below, other) = tree
    guard = Guard(max_branch_cost=0.5)
    spend(lead, 0.3)
    spend(below, 0.3)
    assert [outcome(guard, each) for each in (lead, below, other)] == ["stopped", "stopped", ""]
    assert "this branch has cost" in outcome(guard, main, "", name="UserPromptSubmit")
    assert [outcome(guard, main, "SendMessage", to=each.id) for each in (lead, other)] == ["refused", ""]
    assert outcome(guard, main, "Agent") == ""


def test_far_from_the_cap_it_reads_nothing_and_still_catches_up_in_time(tree, monkeypatch):
    monkeypatch.setattr("agenttop.control.state.digest.Digest.renew_in_background", lambda *_, **__: None)
    readings = []
    spending = SessionReading.spending
    monkeypatch.setattr(SessionReading, "spending", lambda self: readings.append(1) or spending(self))
    monkeypatch.setattr(
        "agenttop.control.state.digest.Digest.age", 0
    )  # Only the calls count here, however slow the machine.
    lead = tree[1]
    guard = Guard(max_cost=20)
    for _ in range(80):
        assert outcome(guard, lead) == ""
        spend(lead, 0.25)
    assert outcome(guard, lead) == "stopped"
    assert len(readings) < 15


def test_an_order_reaches_what_is_spawned_later_and_can_be_lifted(stage, tree):
    main, lead, below, other = tree
    stage.script.play()
    stage.run("guard", "install")
    assert stage.run("stop", below.id[:6]).exit_code == 0
    later = below.spawn("worker", "Later", "Later")
    assert [outcome(NO_LIMIT, each) for each in (other, below, later, main)] == ["", "stopped", "stopped", ""]
    assert "the user ordered" in outcome(NO_LIMIT, lead, "Agent", name="PostToolUse")
    assert stage.json("guard", "status")["orders"] == [{"session": stage.script.session, "agent": below.id}]
    assert f"that of {below.id}" in stage.run("stop", later.id, "--lift").stderr
    stage.run("stop", below.id, "--lift")
    assert outcome(NO_LIMIT, later) == ""


def test_an_order_on_main_is_for_its_own_sessions_subagents(stage, tree):
    stage.script.play()
    result = stage.run("stop", "main")
    assert (result.exit_code, "agenttop guard install" in result.stderr) == (1, True)
    _, elsewhere = stage.session("Another.", seed=5)
    assert [outcome(NO_LIMIT, each) for each in (tree[3], elsewhere.spawn("worker", "a", "a"))] == ["stopped", ""]
    assert [outcome(NO_LIMIT, tree[0], "Agent"), outcome(NO_LIMIT, elsewhere, "Agent")] == ["refused", ""]


@pytest.mark.parametrize("place", ["a file", "the config folder"])
def test_the_cap_holds_with_no_state_folder(stage, tree, monkeypatch, place):
    for name in ("XDG_STATE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(stage.write("file", "") if place == "a file" else stage.config))
    assert outcome(Guard(max_cost=50), tree[1]) == ""
    spend(tree[1], 60)
    assert outcome(Guard(max_cost=50), tree[1]) == "stopped"
    assert not (stage.config / "agenttop").exists()


def test_the_usual_call_imports_no_library(tree):
    command = [sys.executable, "-X", "importtime", "-m", "agenttop", "guard", "--max-cost", "500", "--max-agents", "9"]
    runs = [subprocess.run(command, input=event(tree[1]), capture_output=True) for _ in range(2)]
    assert [(b" msgspec\n" in run.stderr.replace(b"\r", b""), run.stdout) for run in runs] == [
        (True, b""),
        (False, b""),
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork, and renews the digest in the call itself")
def test_an_old_digest_is_renewed_after_the_call_has_been_answered(stage, tree):
    command = [sys.executable, "-m", "agenttop", "guard", "--max-cost", "500"]
    subprocess.run(command, input=event(tree[1]), check=True)
    (path,) = stage.home.glob(".local/state/agenttop/sessions/*.guard")
    age_digest(stage, 6)
    old = path.read_text()
    spend(tree[1], 600)
    assert subprocess.check_output(command, input=event(tree[1])) == b""
    deadline = time.time() + 20
    while path.read_text() == old and time.time() < deadline:
        time.sleep(0.05)
    assert json.loads(subprocess.check_output(command, input=event(tree[1])))["continue"] is False


@pytest.mark.anyio
async def test_x_asks_once_and_the_row_says_stopping_until_it_has(stage, tree):
    _, lead, below, other = tree
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "j", "x")
        await sees(app, "Install the guard")
        await press(pilot, "escape")
        assert not (stage.project / ".claude").exists()
        stage.run("guard", "install")
        await sees(app, "x stops a branch")
        await press(pilot, "x", "escape")
        assert outcome(NO_LIMIT, below) == ""
        await press(pilot, "x", "y")
        assert screen_text(app).count("stopping") == 2
        assert [outcome(NO_LIMIT, each) for each in (lead, below, other)] == ["stopped", "stopped", ""]
        below.row("attachment", attachment={"type": "hook_stopped_continuation"})
        stage.script.play()
        await sees(app, "■ Below")
        assert screen_text(app).count("stopping") == 1
        await press(pilot, "j", "x", "y")
        assert "stopping" not in screen_text(app)
        assert outcome(NO_LIMIT, below) == ""


def test_a_team_can_be_shut_down_past_the_cap(tree):
    spend(tree[1], 1)
    assert outcome(Guard(max_cost=0.5), tree[0], "SendMessage", to="bob", message={"type": "shutdown_request"}) == ""


def test_a_guard_whose_python_has_gone_is_not_said_to_stop(stage):
    stage.run("guard", "install")
    path = stage.project / ".claude/settings.local.json"
    path.write_text(path.read_text().replace("python", "gone"))
    assert "cannot run" in stage.run("guard", "status").stdout


def test_install_after_its_options_is_a_wrong_call_and_not_the_hook():
    command = [sys.executable, "-m", "agenttop", "guard", "--max-cost", "5", "install"]
    assert subprocess.run(command, input=b"", capture_output=True).returncode == 2
