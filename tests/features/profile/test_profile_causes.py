"""These tests cover rows that change what a token is charged to, or why a cache was missed."""

import pytest
from helpers import respond

SUMMARY = "We moved the till to the new ledger. " * 50
LOG = "all is well with the shop today " * 1000


def billed(actor, content="Done.", read=0, written=0, **more):
    respond(actor, content, cache_read_input_tokens=read, cache_creation_input_tokens=written, output_tokens=50, **more)


def call_of(tool, call, **arguments):
    return [{"type": "tool_use", "id": call, "name": tool, "input": arguments}]


def result(actor, call, text, **row):
    actor.row("user", message={"content": [{"type": "tool_result", "tool_use_id": call, "content": text}]}, **row)


def attach(actor, path, is_rendered=True):
    attachment = {"type": "file", "filename": str(path), "content": {"type": "text", "file": {"content": LOG}}}
    rendered = {"rendered": [{"content": LOG}]} if is_rendered else {}
    actor.row("attachment", attachment=attachment, **rendered)


def compact(actor, **metadata):
    actor.row("system", subtype="compact_boundary", compactMetadata={"trigger": "auto", **metadata})
    actor.row("user", message={"content": SUMMARY}, isCompactSummary=True)


def profile(stage):
    stage.script.play()
    found = stage.json("profile")
    assert sum(item["cost_usd"] for item in found["items"]) == pytest.approx(found["priced_cost_usd"], abs=1e-6)
    return found


def cost_of(found, **wanted):
    return sum(item["cost_usd"] for item in found["items"] if wanted.items() <= item.items())


@pytest.mark.parametrize(
    "metadata",
    [
        {"preservedMessages": {"uuids": ["asked", "told"]}},
        {"preservedSegment": {"headUuid": "asked", "tailUuid": "told"}},
    ],
)
@pytest.mark.parametrize("was_sent", [False, True])
def test_a_result_that_a_compaction_keeps_is_still_charged_to_its_call(stage, metadata, was_sent):
    main = stage.main
    billed(main, call_of("Bash", "gone", command="ls"), written=10_000, stop="tool_use")
    result(main, "gone", LOG)
    billed(main, call_of("Bash", "kept", command="tail"), 10_000, 8_050, stop="tool_use", row={"uuid": "asked"})
    result(main, "kept", LOG, uuid="told")
    if was_sent:
        billed(main, read=18_050, written=8_050)
    compact(main, **metadata)
    billed(main, read=10_000, written=8_500)
    found = profile(stage)
    sendings = 2 if was_sent else 1
    assert cost_of(found, call="kept") == pytest.approx(sendings * 8_000 * 2.5e-6, rel=0.02)
    assert cost_of(found, label="the summary after a compaction") == pytest.approx(450 * 2.5e-6, rel=0.15)
    assert cost_of(found, cause="other") == 0


def test_a_compaction_that_names_unknown_rows_keeps_nothing(stage):
    billed(stage.main, call_of("Bash", "gone", command="ls"), written=10_000, stop="tool_use")
    result(stage.main, "gone", LOG)
    compact(stage.main, preservedMessages={"uuids": ["elsewhere"]})
    billed(stage.main, read=9_900, written=550)
    assert cost_of(profile(stage), call="gone") == 0


@pytest.mark.parametrize(
    ("reason", "efforts", "why"),
    [
        ("tools_changed", (None, None), "rewritten"),
        ("system_changed", ("low", "low"), "rewritten"),
        ("messages_changed", (None, None), "rewritten"),
        ("unavailable", (None, None), "unknown"),
        (None, ("low", "high"), "effort"),
        (None, (None, "high"), "unknown"),
    ],
)
def test_a_miss_has_the_reason_that_the_rows_record(stage, reason, efforts, why):
    billed(stage.main, written=20_000, row={"effort": efforts[0]})
    stage.main.hear("Go on.")
    message = {
        "id": "msg_second",
        "model": "claude-sonnet-5-6",
        "content": [{"type": "text", "text": "Done."}],
        "stop_reason": "end_turn",
        "usage": {"cache_creation_input_tokens": 20_100, "output_tokens": 50},
        "diagnostics": {"cache_miss_reason": reason and {"type": reason}},
    }
    stage.main.wait(1).row("assistant", message=message, effort=efforts[1])
    assert [miss["why"] for miss in profile(stage)["misses"]] == [why]


def test_a_longer_lifetime_is_not_advised_where_the_effort_changed_too(stage):
    billed(stage.main, written=100_000, row={"effort": "low"})
    for effort in ("high", "low", "high"):
        stage.main.wait(400).hear("Go on.")
        billed(stage.main, written=100_100, row={"effort": effort})
    assert profile(stage)["same_work_saves_usd"] == 0


@pytest.mark.parametrize("is_rendered", [True, False])
def test_a_mentioned_file_is_a_prompt_with_its_path(stage, is_rendered):
    path = stage.project / "stock.csv"
    billed(stage.main, written=10_000)
    stage.main.hear("Read @stock.csv")
    attach(stage.main, path, is_rendered)
    billed(stage.main, read=10_000, written=8_050)
    cost = cost_of(profile(stage), cause="prompt", label="@stock.csv", path=str(path))
    assert cost == pytest.approx(8_000 * 2.5e-6, rel=0.01)
    assert "stock.csv" in stage.run("profile", "--by", "file").stdout


def test_a_file_that_comes_back_after_a_compaction_is_set_up(stage):
    billed(stage.main, written=10_000)
    compact(stage.main)
    attach(stage.main, stage.project / "stock.csv")
    billed(stage.main, read=10_000, written=8_500)
    found = profile(stage)
    assert [item for item in found["items"] if item["path"]] == []
    assert cost_of(found, cause="setup") > 17_500 * 2.5e-6


def test_a_result_whose_row_comes_first_has_its_tool_and_its_tokens(stage):
    billed(stage.main, written=10_000)
    stage.main.hear("Go on.")
    result(stage.main, "early", LOG)
    billed(stage.main, call_of("Grep", "early", pattern="till"), 10_000, 55, stop="tool_use")
    billed(stage.main, read=10_055, written=8_050)
    assert cost_of(profile(stage), cause="tool", part="Grep", call="early") == pytest.approx(8_000 * 2.5e-6, rel=0.01)
