import json
import os
import subprocess
import sys
import time

import pytest
from helpers import DAY, START, named, respond, rewrite, statuses
from msgspec.structs import replace

from agenttop.claude.liveness import Registration, probe_process
from agenttop.sessions.bodies import read_body


def test_a_foreground_parent_waits_while_its_child_runs(stage):
    stage.main.spawn("worker", "child", "Work.").begin("Bash", command="make")
    session = stage.live()
    assert statuses(session) == {"main": "waiting", "child": "running"}
    assert named(session, "child").doing.summary == "make"
    assert named(session, "child").ended is None


def test_a_receipt_is_no_result(stage):
    child = stage.main.spawn("worker", "child", "Work.", background=True)
    stage.main.answer("Started.")
    stage.main.collect(child.wait(20).answer("Finished.")).answer("All done.")
    assert statuses(stage.live(10)) == {"main": "waiting", "child": "running"}
    assert statuses(stage.live(60)) == {"main": "idle", "child": "done"}
    assert statuses(stage.read()) == {"main": "done", "child": "done"}


def test_a_background_parent_is_not_done_until_it_has_heard_from_its_child(stage):
    parent = stage.main.spawn("lead", "parent", "Lead.", background=True)
    child = parent.spawn("worker", "child", "Work.", background=True)
    parent.answer("Waiting.")
    child.wait(5).answer("Finished.")
    assert statuses(stage.live())["parent"] == "waiting"


def test_an_api_error_fails_the_agent_whatever_its_parent_is_told(stage):
    child = stage.main.spawn("worker", "child", "Work.").fail("API Error: 529")
    child.outcome = "completed"
    stage.main.collect(child).answer("Fine.")
    agent = named(stage.read(), "child")
    assert (agent.status, agent.reason, agent.own.requests, agent.result) == ("failed", "API Error: 529", 0, ())


def test_quoted_errors_and_failed_calls_fail_nobody(stage):
    child = stage.main.spawn("worker", "child", "Work.").use("Read", "no such file", error=True, file_path="a")
    quote = "<task-notification><task-id>%s</task-id><status>failed</status></task-notification>"
    stage.main.collect(child.answer("[Request interrupted by user] API Error: 500"))
    stage.main.use("Read", quote % child.id, file_path="log").hear("I saw " + quote % child.id)
    stage.main.answer("Fine.")
    assert statuses(stage.read()) == {"main": "done", "child": "done"}


def test_stopped_by_an_interrupt_or_by_a_notification_alone(stage):
    first = stage.main.spawn("worker", "interrupted", "One.").wait(1).interrupt()
    second = stage.main.spawn("worker", "killed", "Two.", background=True)
    second.outcome = "killed"
    stage.main.collect(first, second).answer("Stopped them.")
    assert statuses(stage.read()) == {"main": "done", "interrupted": "stopped", "killed": "stopped"}


def test_an_interrupted_main_conversation_is_idle_while_it_lives(stage):
    stage.main.wait(1).interrupt()
    assert stage.live().main.status == "idle"
    assert stage.read().main.status == "stopped"


def test_a_refused_spawn_is_an_agent_with_a_reason_and_no_cost(stage):
    stage.main.be_refused("ghost", "child", "Haunt.", "Agent type 'ghost' not found")
    agent = named(stage.read(), "child")
    assert (agent.status, agent.type, agent.own.cost, agent.own.lower_bound) == ("refused", "ghost", 0, False)
    assert agent.reason == "Agent type 'ghost' not found"
    assert read_body(agent.prompt) == "Haunt."


def test_silence_loses_the_unfinished_and_new_rows_bring_them_back(stage):
    child = stage.main.spawn("worker", "child", "Work.")
    assert statuses(stage.live(14 * 60)) == {"main": "waiting", "child": "running"}
    session = stage.live(16 * 60)
    assert statuses(session) == {"main": "lost", "child": "lost"}
    assert session.main.seconds(START + DAY) == 1
    child.wait(17 * 60).begin("Read", file_path="a")
    assert statuses(stage.live(18 * 60)) == {"main": "waiting", "child": "running"}


def test_a_closing_total_ends_the_session_at_once(stage):
    stage.main.spawn("worker", "child", "Work.", background=True)
    stage.main.answer("Started.").close()
    assert statuses(stage.live(10)) == {"main": "lost", "child": "lost"}


@pytest.mark.parametrize("evidence", ["closing total", "registry", "a long silence"])
def test_a_resumed_session_does_not_revive_the_agents_that_died_with_it(stage, evidence):
    stage.main.spawn("worker", "child", "Work.", background=True)
    stage.main.answer("Started.")
    if evidence == "registry":
        stage.script.start = START + 30
        stage.script.register(START + 30, "busy")
    elif evidence == "closing total":
        stage.main.close()
    stage.main.wait(DAY if evidence == "a long silence" else 40).hear("Go on.")
    stage.main.answer("Going on.")
    assert statuses(stage.read(stage.main.now + 5)) == {"main": "idle", "child": "lost"}


def test_a_message_wakes_a_finished_agent(stage):
    child = stage.main.spawn("worker", "child", "Work.").answer("First.")
    stage.main.collect(child).answer("Asked again.")
    child.wait(10).hear("The coordinator sent a message while you were working:\nAgain.\n\nAddress this before x.")
    child.wait(10).answer("Second.")
    assert statuses(stage.live(15)) == {"main": "waiting", "child": "running"}
    agent = named(stage.read(), "child")
    assert (agent.status, read_body(agent.result[0])) == ("done", "Second.")
    assert [read_body(step.body) for step in agent.work.steps if step.kind == "message"] == ["Work.", "Again."]


def test_text_with_no_stop_reason_is_an_answer_only_once_the_parent_has_it(stage):
    child = stage.main.spawn("worker", "child", "Work.")
    respond(child, "Perhaps the end.", stop=None, output_tokens=50)
    stage.main.collect(child.wait(100))
    assert statuses(stage.live(90))["child"] == "running"
    assert statuses(stage.live(110))["child"] == "done"


@pytest.mark.parametrize("stop", [None, "max_tokens"])
@pytest.mark.parametrize("background", [True, False])
def test_words_on_the_way_are_no_answer_when_the_session_dies(stage, background, stop):
    respond(stage.main.spawn("worker", "child", "Work.", background=background), "Now the file.", stop=stop)
    agent = named(stage.read(), "child")
    assert (agent.status, agent.result) == ("lost", ())


def test_a_busy_main_conversation_with_no_stop_reason_is_still_running(stage):
    respond(stage.main, "Now the file.", stop=None)
    assert stage.live().main.status == "idle"
    stage.script.register(START, "busy")
    assert stage.live().main.status == "running"


def test_a_late_delivery_of_an_old_notification_does_not_end_a_resumed_agent(stage):
    child = stage.main.spawn("worker", "child", "Work.", background=True).answer("First.")
    stage.main.collect(child)
    text = json.loads(stage.script.pending.pop().data)["message"]["content"]
    child.wait(5).hear("Again.")
    stage.main.wait(10).hear(text)
    assert statuses(stage.live(30))["child"] == "running"
    killed = {"type": "queued_command", "prompt": text.replace("completed", "killed")}
    stage.main.wait(1).row("attachment", attachment=killed)
    assert statuses(stage.live(30))["child"] == "stopped"


def test_an_old_release_resumes_an_agent_through_a_second_call(stage):
    child = stage.main.spawn("worker", "child", "Work.")
    respond(child, "First.", stop=None)
    call = stage.main.collect(child).begin("Task", description="again", prompt="More.", resume=child.id)
    child.wait(2).hear("More.")
    respond(child.wait(20), "Second.", stop=None)
    stage.main.wait(25).finish(call, "Second.", toolUseResult={"status": "completed", "agentId": child.id})
    rewrite(stage.script, lambda path, row: None if path.suffix == ".json" else (path, row))
    assert statuses(stage.live(10)) == {"main": "waiting", "child": "running"}
    assert read_body(named(stage.live(), "child").result[0]) == "Second."


def test_rows_of_any_kind_that_are_appended_again_change_nothing(stage):
    stage.main.row("attachment", attachment={"type": "queued_command", "prompt": "And this."})
    stage.main.answer("Done.").row("system", subtype="turn_duration")
    earlier = list(stage.script.pending)
    stage.main.hear("More.")
    stage.main.begin("Bash", command="make")
    before = stage.live().main
    stage.script.pending = earlier
    assert (before.status, stage.live().main) == ("running", before)


def test_an_answer_that_is_only_in_a_message_is_the_latest_one(stage):
    child = stage.main.spawn("worker", "child", "Work.")
    child.use("SendMessage", to="lead", message="Starting.").use("SendMessage", to="lead", message="It is 42.")
    respond(child, [])
    assert read_body(named(stage.read(), "child").result[0]) == "It is 42."


def test_a_local_command_starts_no_turn(stage):
    stage.main.answer("Done.")
    stage.main.hear("<command-name>/model</command-name>")
    stage.main.row("user", message={"content": "## Models"}, isMeta=True)
    stage.main.hear("<local-command-stdout>Set model</local-command-stdout>")
    assert stage.live().main.status == "idle"


def test_the_one_agent_with_an_open_call_is_asking(stage):
    stage.main.spawn("worker", "child", "Work.").begin("Bash", command="rm x")
    stage.script.register(START + 5, "waiting", "permission prompt")
    assert statuses(stage.live()) == {"main": "waiting", "child": "asking"}


def test_of_several_open_calls_each_only_may_be_asking(stage):
    for name in "ab":
        stage.main.spawn("worker", name, name).begin("Bash", command="make")
    stage.script.register(START + 5, "waiting", "permission prompt")
    session = stage.live()
    assert session.liveness.waiting_for == "permission prompt"
    assert [(a.status, a.may_be_asking) for a in session.children(session.main)] == [("running", True)] * 2


@pytest.mark.parametrize(
    ("process", "seconds", "live"), [(True, DAY, True), (False, 5, False), (None, 5, True), (None, DAY, False)]
)
def test_the_process_decides_where_it_can_be_seen(stage, process, seconds, live):
    stage.script.register(START, "busy")
    liveness = stage.read(START + seconds, probe=lambda _: process).liveness
    assert (liveness.live, liveness.certain) == (live, process is not None)


def test_probing_processes():
    ours = Registration(
        session="s",
        pid=os.getpid(),
        process_start="",
        domain="",
        started=time.time(),
        waiting_for=None,
        idle_since=None,
    )
    gone = subprocess.Popen([sys.executable, "-c", ""])
    gone.wait()
    assert probe_process(ours) is True
    assert probe_process(replace(ours, started=1000.0)) is False
    assert probe_process(replace(ours, pid=gone.pid)) is False
    assert probe_process(replace(ours, domain="linux:elsewhere:pid:[1]")) is None
    if sys.platform == "linux":
        with open("/proc/self/stat") as stat:
            start = stat.read().rpartition(")")[2].split()[19]
        assert probe_process(replace(ours, process_start=start)) is True
        assert probe_process(replace(ours, process_start=start + "0")) is False
