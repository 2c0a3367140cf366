import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import move_cache, respond, rewrite

from agenttop.claude.transcripts.transcript import Transcript
from agenttop.control.guard import hook as guard_hook
from agenttop.folders import cache_folder
from agenttop.model.guard import Guard
from agenttop.model.types import Hook
from agenttop.text.summary import guard_line


def event(stage, caller=None, caller_type=None, wanted="worker", call=None):
    stage.script.play()
    inside = {"agent_id": caller.id, "agent_type": caller_type or "worker"} if caller else {}
    return {
        "transcript_path": str(stage.script.transcript),
        "cwd": str(stage.project),
        "tool_name": "Agent",
        "tool_use_id": call or stage.script.new_id("toolu_"),
        "tool_input": {"subagent_type": wanted},
        **inside,
    }


def refusal(guard, event):
    answer = guard_hook.answer_to(guard, json.dumps(event).encode(), [])
    return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason")


def hook(arguments, stdin, *python):
    command = [sys.executable, *python, "-m", "agenttop", "guard", *arguments.split()]
    text = stdin if isinstance(stdin, str) else json.dumps(stdin)
    return subprocess.run(command, input=text, capture_output=True, text=True)


def test_a_refusal_is_the_hooks_json_and_a_pass_is_silence(stage):
    passed, refused = (hook(f"--max-depth {depth}", event(stage)) for depth in (1, 0))
    assert (passed.returncode, passed.stdout, passed.stderr) == (0, "", "")
    output = json.loads(refused.stdout)["hookSpecificOutput"]
    assert (refused.returncode, output["hookEventName"], output["permissionDecision"]) == (0, "PreToolUse", "deny")
    assert "Do this work yourself" in output["permissionDecisionReason"]


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        ("--max-dept 0", None),
        ("--max-depth", None),
        ("--max-cost=x", None),
        ("instal", None),
        ("--max-depth 0", "{"),
        ("--max-depth 0", "[]"),
    ],
)
def test_any_fault_of_its_own_lets_the_spawn_through_and_says_why(stage, arguments, stdin):
    result = hook(arguments, stdin or event(stage))
    answer = json.loads(result.stdout)
    assert (result.returncode, list(answer)) == (0, ["systemMessage"])
    assert "letting the call through" in answer["systemMessage"]


def test_it_imports_nothing_heavy(stage):
    caller = stage.main.spawn("worker", "a", "a")
    imports = hook("--allowlists --max-depth 5 --max-agents 5", event(stage, caller), "-X", "importtime").stderr
    assert "agenttop.control.guard.admissions" in imports
    assert not any(f" {name}\n" in imports for name in ("textual", "rich", "click", "genai_prices"))


def test_allowlists(stage):
    stage.define("lead", tools="Agent(web-search)")
    lead = stage.main.spawn("lead", "a", "a")
    guard = Guard(allowlists=True)
    assert refusal(guard, event(stage, lead, "lead", "Web Search")) is None
    assert "only web-search, not general-purpose" in refusal(guard, event(stage, lead, "lead", None))
    assert refusal(guard, event(stage, lead, "general-purpose", "Explore")) is None
    assert refusal(Guard(), event(stage, lead, "lead", "Explore")) is None


@pytest.mark.parametrize("dropped", [(), ("spawnDepth", "parentAgentId")], ids=["today", "2.1.172"])
def test_depth(stage, dropped):
    second = stage.main.spawn("worker", "a", "a").spawn("worker", "b", "b")
    rewrite(stage.script, lambda path, row: (path, {key: row[key] for key in row if key not in dropped}))
    assert refusal(Guard(max_depth=3), event(stage, second)) is None
    assert "depth 3" in refusal(Guard(max_depth=2), event(stage, second))


def test_ten_siblings_at_once_do_not_slip_past_the_count(stage):
    stage.main.spawn("worker", "earlier", "a").answer("Done.")
    events = [event(stage) for _ in range(10)]
    with ThreadPoolExecutor(10) as pool:
        results = list(pool.map(lambda each: hook("--max-agents 6", each), events))
    assert ([result.stdout for result in results].count(""), {result.stderr for result in results}) == (5, {""})


def test_an_admitted_spawn_counts_once_and_not_at_all_if_it_never_ran(stage):
    guard = Guard(max_agents=2)
    never = stage.main.begin("Agent", description="never", prompt="Haunt.")
    assert [refusal(guard, event(stage, call=never)) for _ in range(3)] == [None] * 3
    stage.main.finish(never, "Agent type not found", error=True)
    for _ in range(2):
        stage.script.play()
        child = stage.main.spawn("worker", "a", "a")
        writes = stage.script.pending
        stage.script.pending = []
        assert refusal(guard, event(stage, call=child.call_id)) is None
        stage.script.pending = writes
    assert "limit on subagents, 2" in refusal(guard, event(stage))


def test_cost_reads_only_what_is_new_and_agrees_with_the_tree(stage, monkeypatch):
    child = stage.main.spawn("worker", "a", "a")
    respond(child, id="msg_1", stop=None, output_tokens=2)
    assert refusal(Guard(max_cost=1), event(stage)) is None
    starts = []
    take = Transcript.take
    size = child.path.stat().st_size
    respond(child, id="msg_1", output_tokens=200_000)
    with monkeypatch.context() as patch:
        patch.setattr(
            Transcript, "take", lambda self, *piece: starts.append((self.path, piece[2])) or take(self, *piece)
        )
        reason = refusal(Guard(max_cost=1), event(stage))
    assert starts == [(str(child.path), size)]
    assert f"has cost ${stage.read().main.subtree.cost:.2f}" in reason


def test_a_gateways_response_counts_once_however_often_the_guard_looks(stage):
    for _ in range(3):
        respond(stage.main, id="gen-1", stop=None, input_tokens=300_000)
        assert refusal(Guard(max_cost=1), event(stage)) is None


@pytest.mark.parametrize("late", [(".json",), (".json", "tool_use")], ids=["sidecar", "sidecar and call"])
def test_an_agent_whose_links_are_late_counts_once(stage, late):
    stage.script.play()
    stage.main.now = time.time() + 1
    child = stage.main.spawn("worker", "a", "a")
    rewrite(
        stage.script,
        lambda path, row: (
            None if path.suffix in late or row.get("message", {}).get("stop_reason") in late else (path, row)
        ),
    )
    writes = stage.script.pending
    stage.script.pending = []
    assert refusal(Guard(max_agents=2), event(stage, call=child.call_id)) is None
    stage.script.pending = writes
    assert [bool(refusal(Guard(max_agents=2), event(stage))) for _ in range(2)] == [False, True]


def test_a_lone_surrogate_in_the_prompt_does_not_open_the_gate(stage):
    assert "deny" in hook("--max-depth 0", {**event(stage), "tool_input": {"prompt": "cut \ud83d"}}).stdout


def answer_to(arguments, stage):
    answer = json.loads(hook(arguments, event(stage)).stdout or "{}")
    return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason", ""), answer.get("systemMessage", "")


@pytest.mark.parametrize("limit", ["--max-agents 1", "--max-cost 5"])
@pytest.mark.parametrize("fault", ["a file in its place", "damaged", "under the config folder"])
def test_it_holds_with_an_unusable_cache(stage, monkeypatch, limit, fault):
    respond(stage.main.spawn("worker", "a", "a"), output_tokens=6_700_000)
    if fault == "damaged":
        answer_to(limit, stage)
        for path in filter(lambda path: path.is_file(), cache_folder().rglob("*")):
            path.write_bytes(b"garbage" * 1000)
    else:
        place = stage.write("file", "") if fault == "a file in its place" else stage.config
        move_cache(monkeypatch, place)
    assert all("limit" in answer_to(limit, stage)[0] for _ in range(2))
    assert not (stage.config / "agenttop").exists()


def test_a_typo_in_the_config_file_leaves_list_prices_and_tells_the_user(stage):
    respond(stage.main, output_tokens=6_700_000)
    stage.configure("bel = false")
    reason, message = answer_to("--max-cost 5", stage)
    assert ("has cost $67.00" in reason, "config.toml: unknown key bel" in message) == (True, True)


@pytest.mark.parametrize(("model", "dollars"), [("claude-haiku-9", "5.00"), ("acme-large", "75.00")])
def test_a_model_with_no_price_counts_at_the_dearest_rate_of_its_family_else_of_all(stage, model, dollars):
    respond(stage.main, model=model, output_tokens=1_000_000)
    reason, message = answer_to("--max-cost 5", stage)
    assert (f"has cost ${dollars}" in reason, model in message) == (True, True)


def test_it_counts_the_agents_that_the_screen_does(stage):
    stage.main.spawn("worker", "ran", "Work.").answer("Done.")
    stage.main.be_refused("ghost", "refused", "Haunt.", "not found")
    warm_up = stage.main.path.with_name("agent-warm.jsonl")
    row = {"type": "user", "sessionId": stage.script.transcript.stem, "message": {"content": "Warmup"}}
    stage.script.append(stage.main.now, warm_up, {**row, "timestamp": "2026-12-14T09:30:01Z"})
    session = stage.live()
    assert (
        len(session.subagents),
        guard_line([Hook(guard=Guard(max_agents=2), path="", sees_every_call=True)], session).plain,
    ) == (3, "guard 1 of 2 agents")
    assert [bool(refusal(Guard(max_agents=2), event(stage))) for _ in range(2)] == [False, True]
