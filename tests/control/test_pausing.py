"""Pauses and `--pause-at`, with the hook and the relay in processes of their own, as Claude Code runs them."""

import json
import os
import subprocess
import sys
import time

import pytest
from helpers import START, respond, screen_text, sees

from agenttop.control.holding.turns import AT_A_TIME, EVERY_SECONDS, take_turn
from agenttop.control.state import holds, limits, pauses, plugin_marks
from agenttop.control.state.holds import Hold
from agenttop.control.state.orders import Order
from agenttop.control.state.pauses import Pause, Process
from agenttop.model.pause_words import TOO_LONG_NOTICE
from scripts.still import press


class Run:
    """A session that is live now, with a branch of two agents and a sibling."""

    def __init__(self, stage):
        self.stage = stage
        self.script, self.main = stage.session("Sort the post.", start=time.time() - 60, seed=1)
        self.lead = self.main.spawn("worker", "Lead", "Lead")
        self.other = self.main.spawn("worker", "Other", "Other")
        self.below = self.lead.spawn("worker", "Below", "Below")
        self.script.play()
        self.id = self.script.transcript.stem
        self.state = stage.world().state
        self.processes = []

    def agenttop(self, *words):
        return self.stage.run(*words, self.id)

    def start(self, actor, *words, **fields):
        event = {"transcript_path": str(self.script.transcript), "cwd": str(self.stage.project), "tool_name": "Read"}
        event["agent_id"] = actor.id if actor.parent else None
        command = [sys.executable, "-m", "agenttop", *words]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.processes.append(process)
        process.stdin.write(json.dumps(event | fields).encode())
        process.stdin.close()
        return process

    def held(self, actor, *words, **fields):
        process = self.start(actor, *words, **fields)
        deadline = time.time() + 60
        while actor.id not in holds.held_in(self.state, self.id, time.time()):
            assert process.poll() is None and time.time() < deadline
            time.sleep(0.05)
        return process

    def statuses(self):
        return {agent["description"]: agent["status"] for agent in self.stage.json("tree", self.id)["agents"]}

    def report_limit(self, percent, seconds=3600):
        now = time.time()
        use = limits.Use("5h", percent, None, now + seconds, now)
        limits.keep(self.state, str(self.stage.config), [use], now)

    def set_timeout(self, seconds):
        path = self.stage.project / ".claude/settings.local.json"
        settings = json.loads(path.read_text())
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = seconds
        path.write_text(json.dumps(settings))


@pytest.fixture
def run(stage):
    run = Run(stage)
    stage.run("guard", "install")
    yield run
    for process in run.processes:
        process.kill()
        process.wait()
        process.stdout.close()


def answer(process):
    process.wait(60)
    return json.loads(process.stdout.read() or "{}")


def test_a_branch_is_held_and_shown_as_paused_until_it_is_released(run):
    assert run.agenttop("pause", run.lead.id).exit_code == 0
    hook = run.held(run.below, "guard")
    assert answer(run.start(run.other, "guard")) == {}
    assert run.statuses()["Below"] == "paused"
    assert f"agenttop pause --lift {run.lead.id}" in answer(run.start(run.main, "guard"))["systemMessage"]
    assert answer(run.start(run.main, "guard")) == {}
    assert "lift that one" in run.agenttop("pause", run.below.id, "--lift").stderr
    run.agenttop("pause", run.lead.id, "--lift")
    assert answer(hook) == {}
    assert run.statuses()["Below"] == "running"


def test_several_paused_branches_are_told_with_one_command_that_releases_them_all(run):
    run.agenttop("pause", run.lead.id)
    run.agenttop("pause", run.other.id)
    hooks = [run.held(run.below, "guard"), run.held(run.other, "guard")]
    told = answer(run.start(run.main, "guard"))["systemMessage"]
    before, command = told.split(": agenttop ")
    assert before.endswith("2 agents paused")
    assert run.stage.run(*command.split()).exit_code == 0
    assert [answer(hook) for hook in hooks] == [{}, {}]


def test_an_old_reading_holds_until_a_newer_one_falls(run):
    run.stage.run("guard", "install", "--pause-at", "90")
    then = time.time() - 3 * 3600
    limits.keep(run.state, str(run.stage.config), [limits.Use("5h", 95, None, then + 4 * 3600, then)], then)
    hook = run.held(run.below, "guard", "--pause-at", "90")
    run.report_limit(30)
    assert answer(hook) == {}


@pytest.mark.parametrize("system", ["", "signal.__dict__.pop('alarm', None)"], ids=["as it is", "with no alarm"])
def test_a_guard_that_hangs_is_ended_but_not_while_it_holds(system):
    program = f"""
import signal, time
{system}
from agenttop.control.guard import deadline
deadline.PATIENCE_SECONDS = 1
with deadline.armed():
    with deadline.suspended():
        with deadline.suspended():
            pass
        time.sleep(1.5)
        print("held", flush=True)
    time.sleep(50)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=40)
    assert ended.stdout == "held\n"
    assert ended.returncode not in (0, 2)  # With 2, Claude Code would refuse the call.


def test_a_held_agent_can_be_stopped(run):
    run.agenttop("pause", "main")
    hook = run.held(run.below, "guard")
    run.agenttop("stop", run.lead.id)
    assert answer(hook)["continue"] is False


def test_a_hold_stops_its_agent_before_claude_code_would_let_the_call_through(run):
    run.agenttop("pause", run.lead.id)
    run.set_timeout(9)
    assert "as long as it could be held" in answer(run.start(run.below, "guard"))["stopReason"]


def test_a_guard_from_an_earlier_release_is_not_said_to_pause(run):
    run.set_timeout(15)
    result = run.agenttop("pause", run.lead.id)
    assert result.exit_code and "agenttop guard install" in result.stderr
    assert not pauses.standing(run.state)


@pytest.mark.skipif(sys.platform != "linux", reason="It names a process as Linux does.")
def test_a_pause_ends_with_its_sessions_process(run):
    earlier_process = Process(os.getpid(), start="1", domain="")
    pauses.give(run.state, Pause(Order(run.id, "main", []), str(run.script.transcript), earlier_process))
    assert answer(run.start(run.below, "guard")) == {}
    assert not pauses.standing(run.state)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no poll.")
def test_a_hold_ends_when_claude_code_has_gone(run):
    run.agenttop("pause", "main")
    hook = run.held(run.below, "guard")
    hook.stdout.close()
    hook.wait(60)
    assert run.statuses()["Below"] == "running"


def test_the_plugin_holds_where_the_guard_has_no_time_to(run):
    run.agenttop("pause", run.lead.id)
    run.set_timeout(15)
    mark = run.stage.write(plugin_marks.mark_path(run.state, run.id), "")
    os.utime(mark, (time.time() + 600,) * 2)
    assert answer(run.start(run.below, "guard")) == {}
    agents = [{"id": run.below.id, "parentId": run.lead.id, "status": "running"}]
    step = {"hook_event_name": "hold", "agents": agents}
    assert answer(run.start(run.below, "relay", **step, heldSince=1))["lastWords"] == TOO_LONG_NOTICE
    relay = run.held(run.below, "relay", **step)
    assert "1 agent paused" in answer(run.start(run.main, "relay", hook_event_name="held"))["text"]
    run.agenttop("pause", run.lead.id, "--lift")
    assert answer(relay) == {}


@pytest.mark.parametrize("release", ["reset", "lift", "uninstall"])
def test_a_full_window_holds_subagents_but_not_the_main_conversation(run, release):
    assert "cannot act" in run.stage.run("guard", "install", "--pause-at", "90%").stdout
    guard = ("guard", "--pause-at", "90")
    run.report_limit(89)
    assert answer(run.start(run.below, *guard)) == {}
    run.report_limit(90)
    assert "cannot act" not in run.stage.run("guard", "status").stdout
    hook = run.held(run.below, *guard)
    assert "hookSpecificOutput" not in answer(run.start(run.main, *guard))
    if release == "reset":
        run.report_limit(95, seconds=1)
    elif release == "lift":
        run.agenttop("pause", "main", "--lift")
    else:
        run.stage.run("guard", "uninstall")
    assert answer(hook) == {}


@pytest.mark.parametrize("value", ["0", "0.9", "101", "nan", "-5", ""])
def test_pause_at_takes_only_a_percentage(stage, value):
    result = stage.run("guard", "install", "--pause-at", value)
    assert result.exit_code == 2 and "from 1 to 100" in result.stderr


def test_agents_go_on_a_few_at_a_time(tmp_path):
    for now in (0, EVERY_SECONDS):
        assert sum(take_turn(str(tmp_path), now) for _ in range(10)) == AT_A_TIME


@pytest.mark.anyio
async def test_x_pauses_and_the_row_and_the_board_say_so(stage):
    worker = stage.main.spawn("worker", "Count the stamps", "Count")
    respond(worker, cache_creation_input_tokens=100_000, stop="tool_use")
    stage.run("guard", "install", "--pause-at", "90")
    state = stage.world().state
    app = stage.app()
    async with app.run_test() as pilot:
        await sees(app, "cannot pause at 90%")
        await press(pilot, "j", "x")
        await sees(app, "to lose it costs $")
        await press(pilot, "p")
        await sees(app, "‖ pausing")
        holds.mark(state, stage.script.transcript.stem, Hold(worker.id, START + 20, worker.id))
        await sees(app, "paused 40s")
        assert "+$0." in screen_text(app)
        await sees(app, "‖ paused for 40s")
        await press(pilot, "s")
        await sees(app, "‖ ")
        await sees(app, "1 paused")
        await press(pilot, "escape", "x", "p")
        assert not pauses.standing(state)


@pytest.mark.anyio
async def test_the_key_bar_offers_x_with_the_plugin_alone(stage, monkeypatch):
    stage.main.spawn("worker", "Count the stamps", "Count")
    monkeypatch.setattr(plugin_marks, "is_watching", lambda *_: True)
    app = stage.app()
    async with app.run_test(size=(80, 24)):
        await sees(app, "x stop")
