"""Ends that the parent is told wrongly, and agents that go on in other files."""

import json

import pytest
from helpers import DAY, START, drop_files, named, notify, respond, statuses

from agenttop.control.guard.hook import answer_to
from agenttop.model.guard import Guard

NOTE = "  NOTE: this agent stopped at its 7-turn limit before finishing.\n[Subagent hand-back] It follows:\n  So far."


@pytest.mark.parametrize("how", ["result", "note", "origin", "summary"])
def test_out_of_turns_is_stopped_with_the_reason(stage, how):
    child = stage.main.spawn("worker", "child", "Work.", background=how in ("origin", "summary")).use("Read")
    stage.main.wait(9)
    if how == "result":
        stage.main.finish(child.call_id, "So far.", toolUseResult={"status": "completed", "turnLimit": {"turns": 7}})
    elif how == "note":
        stage.main.finish(child.call_id, NOTE)
    elif how == "origin":
        notify(stage.main, child.id, origin={"turnLimit": {"turns": 7}})
    else:
        notify(stage.main, child.id, summary='Agent "child" stopped at its 7-turn limit (partial result)')
    agent = stage.agents()["child"]
    assert (agent["status"], "turn limit" in agent["reason"], agent["result"]) == ("stopped", True, None)


def test_to_quote_a_turn_limit_or_background_work_stops_nobody(stage):
    first = stage.main.spawn("worker", "a", "a")
    stage.main.finish(first.call_id, f"[Subagent hand-back] It follows:\n{NOTE}")
    second = stage.main.spawn("worker", "b", "b", background=True)
    notify(stage.main, second.id, summary='Agent "own background work, stopped at its 1-turn limit" finished')
    drop_files(stage)
    assert [agent["status"] for agent in stage.agents().values()][1:] == ["done", "done"]


def test_a_hook_stops_an_agent_until_it_is_woken_but_not_one_that_has_answered(stage):
    halt = {"type": "hook_stopped_continuation", "message": "Not there."}
    children = [stage.main.spawn("worker", name, name).use("Read", "No.", error=True) for name in "abc"]
    children[2].answer("Done.")
    for child in children:
        child.row("attachment", attachment=halt)
    children[1].hear("Go on.")
    stage.main.collect(*children[:1], children[1].answer("Done."), children[2])
    agents = stage.agents()
    assert [agents[name]["status"] for name in "abc"] == ["stopped", "done", "done"]
    assert agents["a"]["reason"] == "a hook stopped it: Not there."


@pytest.mark.parametrize(
    ("seconds", "together", "summary"),
    [(3600, False, "No record."), (20, True, "No record."), (20, False, "It ran when the previous session ended.")],
)
def test_an_agents_own_file_outranks_what_a_resumed_session_says(stage, seconds, together, summary):
    finished, cut = (stage.main.spawn("worker", name, name, background=True) for name in ("finished", "cut"))
    finished.answer("All done.")
    cut.use("Read")
    stage.main.answer("Started.").wait(seconds)
    for tasks in [(finished.id, cut.id)] if together else [(finished.id,), (cut.id,)]:
        notify(stage.main, *tasks, status="stopped", summary=summary)
    stage.main.answer("Noted.")
    session = stage.live(seconds + 10)
    assert statuses(session) == {"main": "idle", "finished": "done", "cut": "lost"}
    assert named(session, "cut").ended == pytest.approx(cut.now)


def test_an_agent_that_waits_for_its_own_background_work_has_not_ended(stage):
    child = stage.main.spawn("worker", "child", "Work.", background=True).answer("Under way.")
    notify(
        stage.main.answer("Started.").wait(2), child.id, summary='Agent "child" is waiting on its own background work'
    )
    stage.main.answer("Noted.")
    assert statuses(stage.live()) == {"main": "waiting", "child": "waiting"}
    assert (stage.agents()["child"]["status"], stage.agents()["child"]["result"]) == ("lost", None)
    notify(child.wait(30), "a-shell").answer("Built.")
    assert stage.agents()["child"]["result"] == "Built."


def test_a_remote_launch_is_only_a_receipt(stage):
    call = stage.main.begin("Agent", description="child", prompt="Work.")
    stage.main.finish(call, "It runs elsewhere.", toolUseResult={"status": "remote_launched", "taskId": "r1"})
    assert statuses(stage.live())["child"] == "running"
    notify(stage.main.wait(70), "r1", result="From afar.")
    assert [stage.agents()["child"][key] for key in ("status", "result")] == ["done", "From afar."]


def test_a_permission_prompt_out_of_our_sight_may_wait_twelve_hours(stage):
    stage.main.begin("Bash", command="make")
    stage.script.register(START, "waiting", "permission prompt")
    seen = [stage.read(START + hours * 3600, probe=lambda _: None).main.status for hours in (11, 13)]
    assert seen == ["asking", "lost"]


def test_foreground_agents_below_a_killed_one_stop_with_it_and_background_ones_go_on(stage):
    parent = stage.main.spawn("lead", "parent", "Lead.", background=True)
    parent.spawn("worker", "background", "a", background=True)
    parent.spawn("worker", "child", "b").spawn("worker", "grandchild", "c").begin("Bash", command="make")
    notify(stage.main.wait(20), parent.id, status="killed")
    assert list(statuses(stage.live()).values()) == ["running", "stopped", "running", "stopped", "stopped"]


@pytest.mark.parametrize(("trigger", "status"), [("manual", "done"), ("auto", "lost")])
def test_a_compaction_that_was_typed_leaves_the_conversation_at_the_prompt(stage, trigger, status):
    stage.main.use("Read").row("system", subtype="compact_boundary", compactMetadata={"trigger": trigger})
    assert stage.agents()["main"]["status"] == status


@pytest.mark.parametrize("command", ["/clear", "/branch"])
@pytest.mark.parametrize("end", ["done", "failed"])
def test_an_agent_that_outlives_its_session_ends_in_the_next_and_each_pays_its_part(stage, command, end):
    child = stage.main.spawn("worker", "child", "Work.", background=True)
    call = child.begin("Bash", command="make")
    stage.main.answer("Started.")
    later, main = stage.session(f"<command-name>{command}</command-name>", START + 20, seed=1)
    moved = later.transcript.with_suffix("") / "subagents"
    for write in stage.script.pending:
        if command == "/branch" or not write.append:
            path = later.transcript if write.path == stage.main.path else moved / write.path.name
            later.pending.append(write._replace(path=path))
    stage.main.close()
    child.path = moved / child.path.name
    child.wait(30).finish(call, "ok")
    respond(child, "Made.", stop="end_turn" if end == "done" else "tool_use", output_tokens=100_000)
    if end == "failed":
        child.fail("API Error: 500")
    main.wait(40).answer("Noted.").close()
    later.play()
    first, second = (stage.agents(script.session)["child"] for script in (stage.script, later))
    assert [(each["status"], each["requests"]) for each in (first, second)] == [(end, 1), (end, 1)]
    assert (first["result"], first["ended"], second["cost_usd"]) == (second["result"], second["ended"], 1)
    for _ in range(2):
        assert [each["went_wrong"] for each in stage.json("sessions")["sessions"]] == [end == "failed"] * 2
    assert stage.agents(stage.script.session)["main"]["status"] == "done"
    assert stage.json("usage")["total"]["requests"] == 5


def teammate_in_a_pane(stage):
    call = stage.main.begin("Agent", description="mate", prompt="Own it.", name="ann", subagent_type="worker")
    stage.main.finish(
        call, "Spawned successfully.", toolUseResult={"status": "teammate_spawned", "agentId": "ann@crew"}
    )
    stage.main.answer("Started.")
    script, mate = stage.session("", START + 5, seed=1)
    script.pending.clear()
    mate.row("user", message={"content": "Own it."}, teamName="crew", agentName="ann")
    return script, mate


def test_a_teammate_in_its_own_pane_is_an_agent_of_its_lead_and_no_session(stage):
    script, mate = teammate_in_a_pane(stage)
    mate.collect(mate.spawn("worker", "helper", "Help.").answer("Helped."))
    script.play()
    assert stage.agents()["mate"]["requests"] == stage.json("usage")["total"]["requests"] - 3 == 1
    mate.answer("Owned.")
    script.play()
    agents = stage.agents()
    assert [agents["mate"][key] for key in ("kind", "status", "requests", "result")] == [
        "teammate",
        "done",
        2,
        "Owned.",
    ]
    assert agents["helper"]["parent"] == agents["mate"]["id"]
    assert [each["requests"] for each in stage.json("sessions", "--all")["sessions"]] == [5]
    assert statuses(stage.live())["mate"] == "idle"


@pytest.mark.parametrize("lead_lives", [True, False])
def test_a_pane_has_a_process_of_its_own_which_can_ask(stage, lead_lives):
    script, mate = teammate_in_a_pane(stage)
    mate.begin("Bash", command="rm -r out")
    script.play()
    asking = {"status": "waiting", "waitingFor": "permission prompt"}
    stage.write("sessions/2.json", {"pid": 2, "sessionId": script.session, **asking}, stage.config)
    stage.write("sessions/1.json", {"pid": 1, "sessionId": stage.script.session, "status": "idle"}, stage.config)
    assert statuses(stage.read(probe=lambda entry: lead_lives or entry.pid == 2))["mate"] == "asking"


def test_a_later_team_with_the_same_names_stays_apart(stage):
    script, mate = teammate_in_a_pane(stage)
    mate.answer("Owned.")
    later, twin = stage.session("", START + 600, seed=2)
    later.pending.clear()
    twin.row("user", message={"content": "Own it."}, teamName="crew", agentName="ann")
    twin.answer("Again.")
    script.play()
    later.play()
    assert (stage.agents(stage.script.session)["mate"]["result"], stage.read().panes) == ("Owned.", (str(mate.path),))


def test_a_lead_that_is_cut_back_loses_its_teammates(stage):
    script, mate = teammate_in_a_pane(stage)
    mate.answer("Owned.")
    script.play()
    assert len(stage.agents()) == 2
    stage.main.path.write_bytes(stage.main.path.read_bytes().splitlines(keepends=True)[0])
    assert list(stage.agents(stage.script.session)) == ["main"]


def test_the_guard_holds_a_pane_to_its_leads_session(stage):
    script, _ = teammate_in_a_pane(stage)
    script.play()
    stage.script.play()
    event = json.dumps({"transcript_path": str(script.transcript), "cwd": str(stage.project)}).encode()
    limits = Guard(max_depth=1), Guard(max_agents=1), Guard(max_depth=2, max_agents=2)
    assert [bool(answer_to(guard, event, [])) for guard in limits] == [True, True, False]


def test_a_session_that_goes_on_in_a_worktree_has_not_ended(stage):
    stage.main.use("Read", "text" * 999, file_path="a").answer("Done.").close(1.0)
    stage.main.path = stage.config / "projects" / "-worktree" / stage.main.path.name
    stage.main.wait(5).hear("Go on.")
    assert statuses(stage.live()) == {"main": "running"}


@pytest.mark.parametrize("has_file", [True, False])
def test_a_teammate_that_failed(stage, has_file):
    script, mate = teammate_in_a_pane(stage)
    mate.fail("API Error: 400")
    idle = json.dumps({"type": "idle_notification", "idleReason": "failed", "failureReason": "API Error: 400"})
    stage.main.wait(9).hear(f'<teammate-message teammate_id="ann">\n{idle}\n</teammate-message>')
    script.play(START + DAY if has_file else START)
    assert [stage.agents()["mate"][key] for key in ("status", "reason")] == ["failed", "API Error: 400"]


def test_a_session_that_is_listed_can_be_opened_though_only_its_agents_are_on_disk(stage):
    stage.main.spawn("worker", "child", "Work.").answer("Done.")
    stage.script.play()
    stage.script.transcript.unlink()
    (listed,) = stage.json("sessions", "--all")["sessions"]
    for name in (listed["id"][:6], listed["path"]):
        assert stage.agents(name)["child"]["result"] == "Done."
