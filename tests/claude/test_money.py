"""Calls that are billed outside an agent's own turns, and the context window."""

import json

import pytest
from helpers import respond

from agenttop.demo.actor import Actor


def model_call(stage, actor, number, **came):
    path = stage.main.path.with_suffix("") / "subagents" / "model-calls" / "calls.jsonl.record"
    runs = [{"agentId": actor.id} if actor.parent else {}, {"agentId": "model-calls"}]
    sent = {"type": "model_call", "sent": {"model": "claude-opus-5-6", "from": {"runs": runs}}}
    rows = [{"attachment": sent}, {"type": "user"}, {"attachment": {"type": "model_call", "came": came}}]
    for place, row in enumerate(rows):
        chain = {"uuid": f"{number}-{place}", "parentUuid": f"{number}-{place - 1}" if place else None}
        stage.script.append(
            actor.now + place, path, {"type": "attachment", "timestamp": "2026-12-14T09:31:00Z", **chain, **row}
        )


def test_a_compaction_is_paid_by_the_agent_whose_context_it_was(stage):
    child = stage.main.spawn("worker", "child", "Work.")
    respond(child, input_tokens=1000)
    stage.main.collect(child).answer("Done.")
    before = stage.agents()
    stage.main.now = child.now
    model_call(stage, child, 1, requestId="req_1", usage={"output_tokens": 100_000})
    model_call(stage, stage.main, 2, requestId="req_2", usage={"output_tokens": 50_000})
    model_call(stage, stage.main, 3, isSent=True)
    after = stage.agents()
    for name, dollars in (("child", 2), ("main", 1)):
        assert after[name]["cost_usd"] - before[name]["cost_usd"] == pytest.approx(dollars)
        assert after[name]["requests"] == before[name]["requests"] + 1
        assert [after[name][key] for key in ("status", "ended")] == [before[name][key] for key in ("status", "ended")]
    assert stage.json("usage")["total"]["cost_usd"] == after["main"]["subtree"]["cost_usd"]


@pytest.mark.parametrize(("written", "dollars"), [(1000, 4.02), (0, 0)])
def test_a_declined_attempt_is_billed_if_it_wrote_something(stage, written, dollars):
    declined = {"type": "message", "model": "claude-opus-5-6", "input_tokens": 1_000_000, "output_tokens": written}
    respond(
        stage.main, input_tokens=100_000, iterations=[declined, {"type": "fallback_message", "input_tokens": 100_000}]
    )
    main = stage.agents()["main"]
    assert (main["requests"], main["cost_usd"], main["context_fill"]) == (1, pytest.approx(0.2 + dollars), 0.1)


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        ("anthropic/claude-4.5-haiku-20251001", 0.1),
        ("claude-4-6-opus", 0.5),
        ("openrouter/anthropic/claude-opus-4.1", 1.5),
        ("anthropic/claude-3.7-sonnet:thinking", 0.3),
        ("databricks-claude-sonnet-4-5", 0.3),
        ("anthropic--claude-4-sonnet", 0.3),
        ("anthropic/claude-5.9-opus", None),
    ],
)
def test_a_gateways_spelling_of_a_model(stage, model, dollars):
    respond(stage.main, model=model, input_tokens=100_000)
    assert stage.agents()["main"]["cost_usd"] == dollars


@pytest.mark.parametrize("name", ["aside_question-1", "acompact-1"])
def test_a_side_question_that_replays_a_gateways_responses_under_new_uuids(stage, name):
    for turn in range(2):
        respond(stage.main, "Yes.", id="chatcmpl", input_tokens=100 + turn)
        stage.main.hear("Sure?")
    side = Actor(stage.script, parent=stage.main)
    side.path = side.path.with_name(f"agent-{name}.jsonl")
    for write in list(stage.script.pending):
        stage.script.append(write.at, side.path, {**json.loads(write.data), "uuid": stage.script.uuid()})
    respond(side, "Yes.", id="chatcmpl", input_tokens=7000)
    main, agent = stage.agents().values()
    assert (main["tokens"]["input"], agent["tokens"]["input"], agent["linked"]) == (201, 7000, True)


@pytest.mark.parametrize(
    ("model", "requested", "size", "window"),
    [
        ("claude-sonnet-4-6", None, 1000, 200_000),
        ("claude-opus-4-6", None, 1000, 200_000),
        ("claude-sonnet-4-6", None, 250_000, 1_000_000),
        ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5[1m]", 1000, 1_000_000),
        ("claude-haiku-4-5", "claude-sonnet-4-5[1m]", 1000, 200_000),
        ("us.anthropic.claude-opus-4-7-v1:0", None, 1000, 1_000_000),
        ("claude-haiku-5-5", None, 1000, 1_000_000),
        ("glm-5", None, 1000, 200_000),
    ],
)
def test_the_window_is_claude_codes(stage, model, requested, size, window):
    respond(stage.main, model=model, row={"requestedModel": requested}, input_tokens=size)
    main = stage.agents()["main"]
    assert (main["context_window"], main["context_fill"]) == (window, size / window)


@pytest.mark.parametrize("where", ["attachment", "sidecar"])
def test_the_mark_of_a_long_window_is_found_where_a_response_drops_it(stage, where):
    child = stage.main.spawn("worker", "child", "Work.")
    if where == "sidecar":
        stage.script.replace(child.now, child.path.with_suffix(".meta.json"), {"model": "sonnet[1m]"})
    else:
        child.row("attachment", attachment={"type": "model", "identity": {"modelId": "claude-sonnet-4-5[1m]"}})
    respond(child, model="claude-sonnet-4-5", input_tokens=5)
    assert stage.agents()["child"]["context_window"] == 1_000_000


def test_with_an_advisor_the_context_is_that_of_the_last_pass(stage):
    passes = [{"type": "message", "input_tokens": size} for size in (300_000, 310_000)]
    respond(stage.main, input_tokens=610_000, iterations=passes)
    assert stage.agents()["main"]["context_fill"] == 0.31


@pytest.mark.parametrize(
    ("model", "setting", "roomy", "tight"),
    [
        ("claude-haiku-4-5", None, 130_000, 160_000),
        ("claude-opus-5-6", None, 500_000, 900_000),
        ("claude-opus-5-6", "key", 250_000, 350_000),
        ("claude-opus-5-6", "settings", 80_000, 110_000),
        ("claude-opus-5-6", "definition", 80_000, 110_000),
    ],
)
def test_context_full_comes_before_the_compaction_and_goes_after_it(stage, model, setting, roomy, tight):
    stage.main.row("api-request-route", credential=setting)
    stage.write(".claude/settings.json", {"autoCompactWindow": 150_000} if setting == "settings" else {})
    stage.define("worker", **({"autoCompactWindow": 150_000} if setting == "definition" else {}))
    child = stage.main.spawn("worker", "child", "Work.")
    for size in (roomy, tight):
        respond(child, model=model, input_tokens=size)
        assert ("context-full" in stage.findings()) == (size == tight)
    child.wait(1).row("system", subtype="compact_boundary", compactMetadata={"postTokens": 900})
    assert ("context-full" in stage.findings(), stage.agents()["child"]["context_fill"]) == (False, None)
