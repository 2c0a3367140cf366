"""What agenttop answers the plugin, and how it reads the rows that follow from that."""

import json
import os
import subprocess
import sys

import pytest
from helpers import START, notify, respond

from agenttop.control.guard.hook import answer_to
from agenttop.control.obedience import why_not_obeyed
from agenttop.control.plugin import bundle
from agenttop.control.state import orders, plugin_marks
from agenttop.model.guard import Guard
from agenttop.model.order_words import NOTICE

AGENTS = [
    {"id": "leaf", "parentId": "lead", "status": "running"},
    {"id": "ended", "parentId": "lead", "status": "completed"},
    {"id": "lead", "status": "waiting"},
    {"id": "other", "status": "running"},
]


def event(script, name, **details):
    place = {"transcript_path": str(script.transcript), "cwd": str(script.project)}
    return json.dumps({"hook_event_name": name, **place, **details}).encode()


def relay(script, name, **details):
    command = [sys.executable, "-m", "agenttop", "relay"]
    return json.loads(subprocess.check_output(command, input=event(script, name, **details)))


def order(stage, agent, *below):
    orders.give(stage.world().state, stage.script.transcript.stem, agent, list(below))


def mark(stage):
    return stage.write(plugin_marks.mark_path(stage.world().state, stage.script.transcript.stem), "")


def test_a_branch_is_ended_from_the_top_and_its_sibling_is_left(stage):
    assert relay(stage.script, "change", agents=AGENTS) == {"calls": []}
    order(stage, "lead")
    assert [call["task_id"] for call in relay(stage.script, "change", agents=AGENTS)["calls"]] == ["lead", "leaf"]
    assert "--lift" in relay(stage.script, "spawn", agents=AGENTS, agent_id="leaf")["deny"]
    assert relay(stage.script, "spawn", agents=AGENTS) == {}
    assert relay(stage.script, "report", agents=AGENTS, agent_id="lead", text="Half.") == {"text": f"{NOTICE}\n\nHalf."}
    assert relay(stage.script, "report", agents=AGENTS, agent_id="other", text="All.") == {}


def test_a_parent_in_the_foreground_hears_the_reason(stage):
    order(stage, "lead")
    assert relay(stage.script, "error", agents=AGENTS, agent_id="lead", text="Cut.") == {"text": f"Cut.\n\n{NOTICE}"}
    assert relay(stage.script, "error", agents=AGENTS, agent_id="other", text="Cut.") == {}


def test_only_this_sessions_order_on_main_reaches_everyone(stage):
    orders.give(stage.world().state, "another", "main", ["carried-over"])
    assert relay(stage.script, "reach")["ordersFolder"] == {"everyone": False, "branches": ["carried-over"]}
    order(stage, "main")
    answer = relay(stage.script, "reach")
    assert answer["ordersFolder"]["everyone"]
    assert answer["pausesFolder"] == {"everyone": False, "branches": []}


def test_an_order_on_main_ends_a_workflows_agent_but_no_compaction(stage):
    order(stage, "main", "in-workflow")
    assert relay(stage.script, "step", agents=AGENTS, agent_id="in-workflow") == {"lastWords": NOTICE}
    assert relay(stage.script, "step", agents=AGENTS, agent_id="compaction") == {}


def test_an_event_that_has_changed_gets_an_empty_answer_and_is_kept_for_doctor(stage):
    assert relay(stage.script, "novelty") == {}
    assert relay(stage.script, "change", agents=[{"key": "lead"}]) == {}
    assert "KeyError" in plugin_marks.fault_in(stage.world().state, stage.script.transcript.stem)


def test_a_start_renews_the_plugins_files_but_does_not_bring_back_a_removed_one(stage):
    script = bundle.folder_for(stage.config) / "hooks/relay.js"
    assert relay(stage.script, "start")["commands"][0]["name"] == "top"
    assert not script.exists()
    bundle.create(stage.config, ["python"])
    script.write_text("// old")
    relay(stage.script, "start")
    assert "register" in script.read_text()
    assert bundle.program_of(stage.config) == ["python"]


@pytest.mark.parametrize(
    ("variables", "splits"),
    [((), []), (("TMUX", "TMUX_PANE", "WEZTERM_PANE"), ["tmux", "wezterm"]), (("ZELLIJ",), ["zellij"])],
)
def test_top_tries_a_split_then_the_terminal_then_prints(stage, monkeypatch, variables, splits):
    for name in ("TMUX", "TMUX_PANE", "WEZTERM_PANE", "ZELLIJ"):
        monkeypatch.setenv(name, "1" if name in variables else "")
    stage.script.play()
    answer = relay(stage.script, "top", columns=120)
    *in_splits, whole = answer["attempts"]
    assert [attempt["argv"][0] for attempt in in_splits] == splits
    assert whole["options"] == {"terminal": True}
    assert stage.script.transcript.stem in whole["argv"]
    assert f"agenttop {stage.script.transcript.stem}" in answer["otherwise"]


def test_tune_takes_the_newest_session_with_subagents_unless_one_is_named(stage):
    stage.main.collect(stage.main.spawn("surveyor", "Survey", "Survey it.").hand_back("Done."))
    stage.script.play()
    asking, main = stage.session("Tune it.", START + 9000, seed=1)
    respond(main, output_tokens=5)
    asking.play()
    text = relay(asking, "tune", text="Arguments: keep opus")["text"]
    assert f"$ agenttop profile {stage.script.transcript.stem}" in text
    assert "$ agenttop lint" in text
    assert text.endswith("The user adds: keep opus")
    named = asking.transcript.stem[:8]
    assert f"$ agenttop profile {named}\n" in relay(stage.script, "tune", text=f"Arguments: {named}")["text"]


def test_profile_tells_claude_that_it_shows_its_own_session(stage, monkeypatch):
    stage.script.play()
    asking, _ = stage.session("Profile it.", START + 9000, seed=1)
    asking.play()
    assert "asking" not in stage.run("profile").stderr
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", asking.transcript.stem)
    said = stage.run("profile", "--json").stderr
    assert "is the one that is asking" in said
    assert f"agenttop profile {stage.script.transcript.stem[:8]}" in said


def test_an_order_is_obeyed_only_while_the_plugin_renews_its_mark(stage):
    lead = stage.main.spawn("worker", "Lead", "Lead")
    stage.script.play()
    assert stage.run("stop", lead.id).exit_code == 1
    path = mark(stage)
    assert "to stop now" in stage.run("stop", lead.id).stdout
    os.utime(path, (START, START))
    settings = stage.catalog().settings
    assert why_not_obeyed(stage.world(START + 5), settings, stage.script.transcript.stem) is None
    assert "guard install" in why_not_obeyed(stage.world(START + 60), settings, stage.script.transcript.stem)


def test_the_guard_leaves_it_to_the_plugin_to_tell_the_parent(stage):
    lead = stage.main.spawn("worker", "Lead", "Lead")
    stage.script.play()
    order(stage, lead.id)
    mark(stage)
    call = event(stage.script, "PreToolUse", tool_name="Read", agent_id=lead.id)
    assert answer_to(Guard(), call, [])["continue"] is False
    assert answer_to(Guard(), event(stage.script, "UserPromptSubmit"), []) == {}


@pytest.mark.parametrize("warning", ["", "SECURITY WARNING: Nobody has checked this.\n\n"])
def test_an_agent_that_the_plugin_ended_was_stopped_by_the_user(stage, warning):
    lead = stage.main.spawn("worker", "Lead", "Lead", background=True)
    stage.main.wait(20)
    notify(stage.main, lead.id, status="killed", summary='Agent "Lead" was stopped by Claude', result=warning + NOTICE)
    agent = stage.agents()["Lead"]
    assert (agent["status"], agent["result"]) == ("stopped", None)
    assert "the user ordered" in agent["reason"]


def test_the_plugins_last_words_are_no_answer_and_no_request(stage):
    lead = stage.main.spawn("worker", "Lead", "Lead")
    respond(lead, NOTICE, id="msg_hook_1", input_tokens=0, output_tokens=0)
    agent = stage.agents()["Lead"]
    assert (agent["status"], agent["result"], agent["requests"]) == ("stopped", None, 0)
    assert "the user ordered" in agent["reason"]
