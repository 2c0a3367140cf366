import pytest
from helpers import notify, troubled_run
from markdown_it import MarkdownIt

from agenttop.sim.actor import Actor

SECRETS = (
    "secret-title",
    "secret-prompt",
    "secret-command",
    "secret-output",
    "secret-result",
    "secret-hook",
    "secret-stray",
)


@pytest.fixture
def run(stage):
    return troubled_run(stage, output="secret-output")


@pytest.mark.parametrize("form", ["markdown", "otlp"])
def test_text_is_left_out_unless_it_is_asked_for(run, form):
    bare, full = (run.run("export", "--format", form, *more).stdout for more in ((), ("--content",)))
    assert ("secret" in bare, str(run.home) in bare, "API Error: 529" in bare) == (False, False, True)
    assert [secret for secret in SECRETS if secret not in full] == []


def every_kind_of_agent(stage, mark):
    """With the mark in every text but the descriptions that spawn calls give."""

    def work(actor):
        actor.say(mark).use("Read", mark, file_path=mark)
        for _ in range(3):
            actor.use("Bash", mark, error=True, command=mark, description=mark)
        return actor

    def unspawned(name=None, folder="", **sidecar):
        actor = Actor(stage.script, parent=main)
        actor.path = actor.path.parent / folder / (f"agent-{name}.jsonl" if name else actor.path.name)
        if sidecar:
            stage.script.replace(actor.now, actor.path.with_suffix(".meta.json"), sidecar)
        actor.hear(f"{mark} is how its prompt starts, and there is more of it than fits in a label. " * 2)
        return work(actor)

    stage.script.pending.clear()
    main = work(Actor.main(stage.script, mark))
    main.row("custom-title", customTitle=mark)
    main.collect(
        work(main.spawn("worker", "Plain", mark)).answer(mark), main.spawn("fork", "Fork", mark).hand_back(mark)
    )
    main.collect(main.spawn("worker", "", f"{mark} with no description").fail(f"API Error: 400 about {mark}"))
    work(main.spawn("worker", "Hooked", mark)).row(
        "attachment", attachment={"type": "hook_stopped_continuation", "message": mark}
    )
    for status in ("failed", "killed"):
        notify(main.wait(9), main.spawn("worker", status, mark, background=True).id, status=status, summary=mark)
    for error in (mark, f"Agent type '{mark}", f"agenttop guard: {mark}"):
        main.be_refused("worker", "Refused", mark, error)
    launched = {"status": "async_launched", "runId": "wf_1", "taskId": "w1", "workflowName": mark}
    main.finish(main.begin("Workflow", script=mark, description=mark), mark, toolUseResult=launched)
    unspawned(folder="workflows/wf_1", agentType="workflow-subagent", description=f"{mark} is", workflowPhase=mark)
    unspawned(agentType="ann", customAgentType="worker", description=f"{mark} is how").answer(mark)
    unspawned("aside_question-1").answer(mark)
    main.begin("Skill", skill="audit", args=mark)
    unspawned().begin("Bash", command=mark)
    unspawned()
    stage.script.play()


@pytest.mark.parametrize("form", ["markdown", "otlp"])
def test_no_text_of_any_kind_of_agent_leaks(stage, form):
    every_kind_of_agent(stage, "zzmark")
    kinds = {agent["kind"] for agent in stage.json("tree")["agents"]}
    assert kinds == {"main", "subagent", "fork", "workflow", "teammate", "side", "skill"}
    bare = stage.run("export", "--format", form).stdout
    assert ("zzm" in bare, "Plain" in bare, "API Error: 400" in bare) == (False, True, True)


def test_the_report_has_the_tree_costs_and_findings(run):
    report = run.run("export", "--format", "markdown").stdout
    assert all(part in report for part in ("├ ✗ Crash", "## Cost by depth", "| `lead` | 1 |", "**looping**"))


def test_users_text_stays_text_in_the_report(stage):
    text = "``` `x` | <img src=x> [a](http://b) **c** @d\n# e\n````\n\x1b[2J"
    stage.main.spawn(text, text, text).use(text, text, command=text).fail(text)
    stage.script.play()
    report = stage.run("export", "--format", "markdown", "--content").stdout
    html = MarkdownIt("commonmark").enable("table").render(report)
    assert not any(tag in html for tag in ("<img", "<a ", "<strong>c", "<h1>e", "\x1b"))
    assert html.count("<td") == 4 * 5 + 4 * 3 + 2 * 4


def test_output_goes_to_a_file_but_never_under_the_config_folder(run):
    good, bad = run.home / "report.md", run.config / "report.md"
    assert run.run("export", "--format", "markdown", "--output", str(good)).stdout == ""
    assert good.read_text(encoding="utf-8").startswith("# Claude Code run")
    assert (run.run("export", "--format", "markdown", "--output", str(bad)).exit_code, bad.exists()) == (1, False)
