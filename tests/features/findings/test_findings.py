"""Each rule about a run, with a run that fires it and a like one that must not."""

import os

import pytest
from helpers import START, respond

from agenttop.claude.definitions.settings import depth_limit
from agenttop.cost.prices import Prices
from agenttop.demo.actor import HAIKU, OPUS
from agenttop.features.findings.diagnose import diagnose, problems
from agenttop.model.finding import RUN_RULES
from agenttop.sessions.bodies import ALL_TEXTS

NOW = 800


def spawn(parent, agent_type="worker", prompt=None, **more):
    prompt = prompt or f"A prompt that says enough of the goal, and is number {len(parent.script.pending)}. " * 3
    return parent.spawn(agent_type, "job", prompt, **more)


def runaway(stage, fires):
    # Otherwise the research recipe at its widest, twice over.
    for fanouts in [(3, 3, 3)] if fires else [(1, 5, 3)] * 2:
        levels = [[stage.main]]
        for fanout in fanouts:
            levels.append([spawn(parent) for parent in levels[-1] for _ in range(fanout)])
        for level in reversed(levels):
            for actor in level:
                actor.answer("Done.")
                if actor.parent:
                    actor.parent.collect(actor)


def runaway_spend(stage, fires):
    child = spawn(stage.main)
    for dollars in (1, 2.5, 6, 13) if fires else (1, 6, 7, 8):
        respond(child, output_tokens=int(dollars * 100_000))
        child.wait(59)


def off_allowlist(stage, fires):
    stage.define("lead", tools="Agent(worker)")
    lead = spawn(stage.main, "lead")
    for _ in range(3):
        spawn(lead, "Explore" if fires else "Worker")


def refused_by_root(stage, fires):
    stage.define("root", tools="Agent(worker)")
    stage.define("leaf")
    stage.script.append(START, stage.script.transcript, {"type": "agent-setting", "agentSetting": "root"})
    spawn(stage.main).be_refused("leaf" if fires else "typo", "job", "Go.", "Agent type not found.")


def model_mismatch(stage, fires):
    stage.define("worker", model="haiku")
    for _ in range(3):
        spawn(stage.main, model=OPUS if fires else HAIKU).answer("Done.")


def model_mismatch_unavailable(stage, fires):
    stage.write(".claude/settings.json", {"availableModels": ["haiku" if fires else "sonnet"]})
    spawn(stage.main).answer("Done.")


def duplicate_work(stage, fires):
    first = spawn(stage.main, prompt="The same job.")
    stage.main.collect(first.answer("Done.") if fires else first.fail("API Error"))
    spawn(stage.main, prompt="The same job.")


def duplicate_work_after_a_change(stage, fires):
    for _ in range(2):
        stage.main.collect(spawn(stage.main, prompt="Run the tests.").answer("Done."))
        stage.main.use("Read" if fires else "Edit", file_path="a.py")


def duplicate_work_in_calls(stage, fires):
    for child in range(3):
        actor = spawn(stage.main)
        for number in range(6):
            actor.use("Read", file_path=f"{number}.py" if fires or number < 3 else f"{child}-{number}.py")


def looping(stage, fires):
    child = spawn(stage.main)
    for number in range(4):
        child.use("Bash", "exit 1", error=True, command="make test")
        child.use("Read" if fires else "Edit", file_path=f"{number}.py")


def looping_not_if_cancelled(stage, fires):
    error = "File not found" if fires else "Cancelled: parallel tool call Bash(make) errored"
    for _ in range(3):
        stage.main.use("Read", f"<tool_use_error>{error}</tool_use_error>", error=True, file_path="a.py")


def stalled(stage, fires):
    stage.main.wait(NOW - 400)
    for child in [spawn(stage.main) for _ in range(2)]:
        if not fires:
            child.begin("Bash", command="make")


def context_full(stage, fires):
    respond(
        spawn(stage.main),
        model="claude-haiku-4-5" if fires else HAIKU,
        cache_read_input_tokens=190_000,
        stop="tool_use",
    )


def long_context(stage, fires):
    spawn(stage.main).begin("Bash", command="make")
    for _ in range(3):
        respond(stage.main, cache_read_input_tokens=300_000, output_tokens=200 if fires else 20_000)


def needless_nesting(stage, fires):
    middle = spawn(stage.main)
    if not fires:
        middle.use("Read", file_path="a.py")
    middle.collect(spawn(middle).answer("Done.")).answer("Done.")


def thin_prompt(stage, fires):
    lead = spawn(stage.main, prompt="Look into the orders module, and tell me what you make of how it rounds prices.")
    if fires:
        spawn(lead, prompt="Look.")


def no_project_context(stage, fires):
    stage.main.row("attachment", attachment={"type": "session_context"})
    if fires:  # Otherwise there is no CLAUDE.md to get.
        stage.main.row("attachment", attachment={"type": "instructions", "files": [{"path": "CLAUDE.md"}]})
    for child in [spawn(stage.main) for _ in range(2)]:
        child.row("attachment", attachment={"type": "session_context"})
        child.answer("Done.")


def serial(stage, fires):
    for _ in range(3):
        stage.main.collect(spawn(stage.main).answer("Done."))
        if not fires:
            stage.main.answer("Done.").wait(1).hear("Something else now.")


def noisy_result(stage, fires):
    spawn(stage.main).use("Read", "x" * (9000 if fires else 90_000), file_path="a").answer("x" * 8500)


def at_depth_limit(stage, fires):
    stage.define("worker", tools="Agent(worker)")
    stage.define("leaf", tools="Read")
    spawn(spawn(spawn(stage.main)), "worker" if fires else "leaf")


def cache_expired(stage, fires):
    lead = spawn(stage.main, model=OPUS).use("Read", "x" * 200_000, file_path="a")
    lead.collect(spawn(lead).use("Bash", seconds=400 if fires else 200, command="make").answer("Done.")).answer("Done.")


def edit_collision(stage, fires):
    for child in [spawn(stage.main) for _ in range(2)]:
        child.use("Edit", file_path="a.py" if fires else f"{child.id}.py", old_string="a", new_string="b").wait(9)
        child.answer("Done.")


def no_evidence(stage, fires):
    child = spawn(stage.main)
    if not fires:
        child.use("Grep", "src/pool.py:12: size = 250", pattern="size")
    child.answer("The pool in src/pool.py holds 250 connections.")


def missing_tool(stage, fires):
    stage.define("worker", tools="Read" if fires else "Read, Bash")
    error = "Error: No such tool available: Bash" if fires else "Exit code 1"
    spawn(stage.main).use("Bash", error, error=True, command="make").answer("Done.")


def guard_not_running(stage, fires):
    hook = {"type": "command", "command": "agenttop-guard --max-cost 5"}
    path = stage.write(".claude/settings.json", {"hooks": {"PreToolUse": [{"hooks": [hook]}]}})
    installed_at = START - 60 if fires else START + NOW
    os.utime(path, (installed_at, installed_at))
    error = {"type": "hook_non_blocking_error", "hookEvent": "PreToolUse", "command": hook["command"]}
    stage.main.row("attachment", attachment=error)
    stage.main.use("Bash", command="make")


STORIES = {
    story: rule
    for name, story in list(globals().items())
    for rule in RUN_RULES
    if name.startswith(rule.replace("-", "_"))
}


def findings_of(stage):
    session = stage.live(NOW)
    catalog = stage.catalog()
    return diagnose(session, catalog, depth_limit(catalog.settings), Prices({}), START + NOW, ALL_TEXTS)


def test_every_rule_has_a_story():
    assert set(STORIES.values()) == set(RUN_RULES)


@pytest.mark.parametrize("fires", [True, False])
@pytest.mark.parametrize("story", STORIES)
def test_one_cause_gives_one_finding(stage, story, fires):
    story(stage, fires)
    found = [finding for finding in findings_of(stage) if finding.rule == STORIES[story]]
    assert [finding.severity for finding in found] == [RUN_RULES[STORIES[story]].severity] * fires


def test_the_model_of_the_call_overrides_that_of_the_definition(stage):
    stage.define("worker", model="haiku")
    child = spawn(stage.main, model=OPUS).answer("Done.")
    call = next(write for write in stage.script.pending if child.call_id.encode() in write.data)
    stage.script.pending.remove(call)
    stage.script.pending.append(
        call._replace(data=call.data.replace(b'"subagent_type"', b'"model":"opus","subagent_type"'))
    )
    assert "model-mismatch" not in [finding.rule for finding in findings_of(stage)]


def test_problems_come_most_pressing_first(stage):
    thin = stage.main.spawn("worker", "thin", "Go.").answer("Done.")
    failed = spawn(stage.main).fail("API Error")
    stage.main.collect(thin, failed).answer("Done.")
    assert problems(stage.live(NOW), findings_of(stage)) == ((failed.id,), (thin.id,))


def test_tree_lists_findings_and_can_ignore_them(stage):
    off_allowlist(stage, fires=True)
    stage.script.play()
    (finding,) = (each for each in stage.json("tree")["findings"] if each["rule"] == "off-allowlist")
    assert (len(finding["others"]), finding["agent"][0]) == (2, "a")
    assert "warning[off-allowlist]" in stage.run("tree").stdout
    assert "off-allowlist" not in stage.run("tree", "--ignore", "off-allowlist").stdout
