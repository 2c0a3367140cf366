"""No output that people pass on holds a transcript's text or a setting's secret."""

import json
import random
import shutil
import subprocess

import pytest
from helpers import START, git_apply, notify
from ledger import Ledger
from ledger_jobs import KINDS, Call, Kind, Task, code

from agenttop.demo.actor import Actor

MARK = "zzmark"
EVERY_BREACH = ("--max-cost", "0.0001", "--max-agents", "0", "--max-depth", "0")
EVERY_BREACH += ("--fail-on", "failed,lost,stopped,refused,done,note")
TAKE_CONTENT = [
    ("export", "--format", "markdown"),
    ("export", "--format", "otlp"),
    ("check",),
    ("check", *EVERY_BREACH),
    ("check", *EVERY_BREACH, "--json"),
    ("profile", "--folded"),
]
NEVER_HAVE_CONTENT = [
    ("profile", "--folded", "--all"),
    ("profile", "--patch"),
    ("profile", "--patch", "--what-if", "*.cacheTtl=1h", "--what-if", "worker.model=haiku"),
    ("doctor",),
    ("doctor", "--json"),
]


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


@pytest.fixture
def marked(stage):
    every_kind_of_agent(stage, MARK)
    stage.write(".claude/settings.local.json", json.dumps({"env": {"TOKEN": MARK}}, indent=2))
    stage.define("worker", tools="Read", mcpServers=f"[{{db: {{url: {MARK}}}}}]")
    kinds = {agent["kind"] for agent in stage.json("tree")["agents"]}
    assert kinds == {"main", "subagent", "fork", "workflow", "teammate", "side", "skill"}
    return stage


@pytest.mark.parametrize("words", TAKE_CONTENT, ids=" ".join)
def test_text_is_held_back_until_it_is_asked_for(marked, words):
    bare = marked.run(*words)
    assert "zzm" not in bare.stdout + bare.stderr
    assert "Hooked" in bare.stdout
    assert MARK in marked.run(*words, "--content").stdout


@pytest.mark.parametrize("words", NEVER_HAVE_CONTENT, ids=" ".join)
def test_other_outputs_never_hold_it(marked, words):
    result = marked.run(*words)
    assert result.exit_code == 0
    assert "zzm" not in result.stdout + result.stderr


@pytest.mark.parametrize("words", TAKE_CONTENT[:3], ids=" ".join)
def test_an_errors_status_code_is_kept(marked, words):
    assert "API Error: 400" in marked.run(*words).stdout


def test_holding_text_back_changes_no_verdict(marked):
    def verdicts(*more):
        return [(each["limit"], each["agent"]) for each in marked.json("check", *EVERY_BREACH, *more)["breaches"]]

    assert verdicts() == verdicts("--content")


def test_advice_to_move_work_names_no_file_and_no_prompt_in_what_is_passed_on(stage):
    reads = [[Call("Read", MARK + code(random.Random(seed), 300))] for seed in range(9)]
    edits = [[Call("Edit", MARK)] for _ in range(80)]
    scout = Task("Scout", "scout", MARK, reads[:1], MARK)
    job = Task("main", "main", MARK, [[scout], *reads, *edits], MARK)
    Ledger(job, KINDS | {"scout": Kind("sonnet", ("Read",))}, stage.project, START).write(stage.config)
    folder = "rail/"  # The ledger puts every file there.
    assert folder in stage.run("profile", "--json").stdout

    report = stage.run("export", "--format", "markdown").stdout
    assert "main.delegate=Explore" in report
    assert "as one agent" in report
    for words in [*TAKE_CONTENT, *NEVER_HAVE_CONTENT, ("profile", "--patch", "--what-if", "main.delegate=Explore")]:
        result = stage.run(*words)
        assert MARK not in result.stdout + result.stderr, words
        assert folder not in result.stdout + result.stderr, words


@pytest.fixture
def run(stage):
    stage.main.collect(stage.main.spawn("worker", "Work", "Go.").answer("Done.")).answer("Done.")
    stage.script.play()
    shutil.rmtree(stage.project / ".git")
    return stage


def gnu_patch(folder, patch):
    if not shutil.which("patch"):
        pytest.skip("needs patch")
    subprocess.run(["patch", "-p1", "--binary", "--batch"], input=patch, cwd=folder, check=True)


@pytest.mark.parametrize("apply", [git_apply, gnu_patch])
@pytest.mark.parametrize(
    "save",
    [lambda text: text + "\n", lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n", str],
    ids=["plain", "windows", "no-last-newline"],
)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"env": {"TOKEN": MARK}},
        {"apiKeyHelper": f"echo {MARK}"},
        {"permissions": {"allow": [f"Bash(curl -u {MARK})"]}, "model": MARK},
        {"model": MARK, "subagentPromptCacheTtl": "5m", "env": {"TOKEN": MARK}},
    ],
)
def test_a_patch_of_settings_applies_and_shows_no_value(run, settings, save, apply):
    path = run.write(".claude/settings.local.json", save(json.dumps(settings, indent=2)))
    result = run.run("profile", "--patch", "--what-if", "*.cacheTtl=1h", "--what-if", "main.cacheTtl=5m")
    assert MARK not in result.stdout + result.stderr
    apply(run.project, result.stdout_bytes)
    assert json.loads(path.read_bytes()) == {**settings, "subagentPromptCacheTtl": "1h", "promptCacheTtl": "5m"}


@pytest.mark.parametrize("indent", [None, 2])
def test_a_change_that_would_show_a_secret_is_described_instead(run, indent):
    settings = {"subagentPromptCacheTtl": "5m", "apiKeyHelper": MARK}
    run.write(".claude/settings.local.json", json.dumps(settings, indent=indent))
    result = run.run("profile", "--patch", "--what-if", "*.cacheTtl=1h")
    assert (result.exit_code, result.stdout) == (1, "")
    assert 'set "subagentPromptCacheTtl": "1h"' in result.stderr
    assert MARK not in result.stderr


@pytest.mark.parametrize("apply", [git_apply, gnu_patch])
def test_a_patch_of_a_definition_shows_neither_its_servers_nor_its_prompt(run, apply):
    head = f"name: worker\ndescription: Works.\nmodel: opus\nmcpServers:\n  - db:\n      url: {MARK}\n# key: {MARK}\n"
    path = run.write(".claude/agents/worker.md", f"---\n{head}---\n{MARK}\n")
    result = run.run("profile", "--patch", "--what-if", "worker.model=haiku", "--what-if", "worker.cacheTtl=1h")
    assert MARK not in result.stdout
    apply(run.project, result.stdout_bytes)
    assert path.read_text() == f"---\n{head.replace('opus', 'haiku')}experimental:\n  cacheTtl: 1h\n---\n{MARK}\n"
