"""Each way that Claude Code has laid agents out on disk, and each kind of agent."""

import pytest
from helpers import START, named, respond, rewrite, statuses

from agenttop.demo.actor import Actor
from agenttop.sessions.bodies import read_body

FAMILY = [("main", 0, None), ("lead", 1, "main"), ("left", 2, "lead"), ("right", 2, "lead")]


def family(stage):
    lead = stage.main.spawn("lead", "lead", "Lead the work.")
    children = [lead.spawn("worker", side, f"Take the {side} side.") for side in ("left", "right")]
    for child in children:
        child.use("Read", file_path="a.py").answer(f"The {child.description} side is fine.")
    stage.main.collect(lead.collect(*children).answer("Both are fine.")).answer("Fine.")


def shape(session):
    agents = session.agents
    return [(a.description, a.depth, a.parent and agents[a.parent].description) for a in agents.values()]


def without_result_ids(row):
    if row.pop("toolUseResult", None):
        block = row["message"]["content"][0]
        block["content"] = block["content"].partition("\nagentId")[0]
    return row


def sidecars_only(path, row):
    return path, without_result_ids(row)


def results_only(path, row):
    return None if path.name.endswith(".meta.json") else (path, row)


def prompts_only(path, row):
    return results_only(path, without_result_ids(row))


def flat_files(path, row):
    return results_only(path.parents[2] / path.name if "subagents" in path.parts else path, row)


def one_file(path, row):
    row.pop("agentId", None)
    main = path.parents[1].with_suffix(".jsonl") if "subagents" in path.parts else path
    return None if path.name.endswith(".json") else (main, without_result_ids(row))


def other_project(path, row):
    if "subagents" in path.parts:
        path = path.parents[3] / "-a-worktree" / path.relative_to(path.parents[2])
    return path, row


@pytest.mark.parametrize("layout", [sidecars_only, results_only, prompts_only, flat_files, one_file, other_project])
def test_every_layout_gives_the_same_tree(stage, layout):
    family(stage)
    rewrite(stage.script, layout)
    session = stage.read()
    assert shape(session) == FAMILY
    assert set(statuses(session).values()) == {"done"}
    assert session.main.subtree.requests == 8
    assert read_body(named(session, "left").result[0]) == "The left side is fine."


def test_a_damaged_row_does_not_split_a_chain_in_the_main_file(stage):
    stage.main.collect(stage.main.spawn("worker", "child", "Work.").use("Read", "lost row").answer("Done."))
    rewrite(stage.script, lambda path, row: None if "lost row" in str(row) else one_file(path, row))
    assert [agent.own.requests for agent in stage.read().agents.values()] == [1, 2]


def test_twins_with_one_prompt_each_get_their_own_call(stage):
    stage.main.be_refused("ghost", "refused", "Same.", "not found")
    for name in ("first", "second"):
        stage.main.collect(stage.main.spawn("worker", name, "Same.").answer(f"I am {name}."))
    rewrite(stage.script, prompts_only)
    session = stage.read()
    assert named(session, "refused").status == "refused"
    assert [read_body(named(session, name).result[0]) for name in ("first", "second")] == [
        "I am first.",
        "I am second.",
    ]


def test_an_agent_with_no_known_parent_stays_visible_and_moves_when_it_can(stage):
    lead = stage.main.spawn("lead", "lead", "Lead.")
    lead.spawn("worker", "child", "Work.")
    rewrite(stage.script, results_only)
    late = [write for write in stage.script.pending if write.path == lead.path and b"tool_use" in write.data]
    stage.script.pending = [write for write in stage.script.pending if write not in late]
    stray = named(stage.live(), "Work.")
    assert (stray.depth, stray.linked) == (1, False)
    stage.script.pending = late
    assert shape(stage.live())[-1] == ("child", 2, "lead")


def test_a_fork_owns_neither_the_tokens_nor_the_call_that_it_copies(stage):
    fork = stage.main.spawn("fork", "fork", "Study it.", background=True)
    call = next(write for write in stage.script.pending if b'"tool_use"' in write.data)
    stage.script.pending = [write for write in stage.script.pending if write.path != fork.path]
    stage.script.append(fork.now, fork.path, {"type": "fork-context-ref"})
    stage.script.pending.append(call._replace(path=fork.path))
    fork.hear("<fork-boilerplate>\nRules.\n</fork-boilerplate>\n\nYour directive: Study it.")
    stage.main.collect(fork.answer("Studied.")).answer("Good.")
    session = stage.read()
    agent = named(session, "fork")
    assert (agent.kind, agent.own.requests, agent.children, session.main.own.requests) == ("fork", 1, (), 2)
    assert read_body(agent.work.steps[0].body) == "Study it."


def test_a_skill_is_linked_while_its_call_is_still_open(stage):
    stage.main.begin("Skill", skill="audit")
    skill = Actor(stage.script, parent=stage.main)
    skill.hear("Base directory for this skill: /x\n\nAudit it.")
    session = stage.live()
    assert statuses(session) == {"main": "waiting", "audit": "running"}
    assert read_body(named(session, "audit").prompt) == "Audit it."


def test_a_workflow_labels_its_agents_and_is_none_itself(stage):
    launched = {"status": "async_launched", "runId": "wf_1", "taskId": "w1", "workflowName": "sweep"}
    stage.main.finish(stage.main.begin("Workflow", script="…"), "Launched", toolUseResult=launched)
    step = Actor(stage.script, parent=stage.main)
    step.path = step.path.parent / "workflows" / "wf_1" / step.path.name
    sidecar = {"agentType": "workflow-subagent", "description": "review", "workflowPhase": "Review"}
    stage.script.replace(step.now, step.path.with_suffix(".meta.json"), sidecar)
    stage.script.append(step.now, step.path.with_name("journal.jsonl"), {"type": "started"})
    step.hear("[Workflow harness — user request] Relayed:\n  Review everything.")
    step.hear("[Workflow harness — computed task] The task follows:\n  Review a.py.\n  Be brief.")
    step.finish(step.begin("StructuredOutput", verdict="fine"), "ok", toolEndsTurn=True)
    stage.main.answer("Running.")
    session = stage.live()
    agent = named(session, "review")
    assert statuses(session) == {"main": "waiting", "review": "done"}
    assert (agent.group, read_body(agent.prompt)) == ("sweep · Review", "Review a.py.\nBe brief.")
    assert '"verdict": "fine"' in read_body(agent.result[0])


def test_a_teammate_has_its_real_type_and_idles_between_turns(stage):
    mate = stage.main.spawn("worker", "mate", "Own it.", background=True).answer("Owned.")
    sidecar = {"agentType": "ann", "customAgentType": "worker", "description": "mate", "spawnDepth": 0}
    stage.script.replace(mate.now, mate.path.with_suffix(".meta.json"), sidecar)
    agent = named(stage.live(), "mate")
    assert (agent.type, agent.group, agent.depth, agent.status) == ("worker", "ann", 1, "idle")
    assert named(stage.read(), "mate").status == "done"


@pytest.mark.parametrize("prompt", ["Warmup", None])
def test_warm_ups_are_counted_and_keep_nobody_waiting(stage, prompt):
    warm_up = Actor(stage.script, parent=stage.main)
    if prompt:
        warm_up.hear(prompt)
    respond(warm_up, stop=None, output_tokens=100)
    stage.main.answer("Hello.")
    rewrite(stage.script, flat_files)
    session = stage.live()
    assert statuses(session) == {"main": "idle", "Warm-up": "done"}
    assert session.main.subtree.requests == 2


def test_the_main_conversation_takes_the_type_that_it_was_started_as(stage):
    stage.script.append(START, stage.script.transcript, {"type": "agent-setting", "agentSetting": "lead"})
    assert stage.read().main.type == "lead"


def test_an_agent_whose_file_is_gone_has_its_parents_copy_of_the_answer_and_an_unknown_cost(stage):
    child = stage.main.spawn("worker", "child", "Work.")
    child.last_word = "[Subagent hand-back] The report follows:\n  Line one.\n    Line two."
    stage.main.collect(child)
    rewrite(stage.script, lambda path, row: None if "subagents" in path.parts else (path, row))
    session = stage.read()
    agent = named(session, "child")
    assert (agent.status, read_body(agent.result[0])) == ("done", "Line one.\n  Line two.")
    assert session.main.subtree.lower_bound
    assert stage.json("usage")["total"]["lower_bound"]


def test_files_read_and_changed_leave_out_failed_calls(stage):
    stage.main.use("Read", file_path=str(stage.project / "a.py")).use("Edit", file_path="b.py")
    stage.main.use("Write", "denied", error=True, file_path="c.py")
    trail = stage.read().main.work.trail
    assert trail.files("read") + trail.files("change") == [str(stage.project / name) for name in ("a.py", "b.py")]
