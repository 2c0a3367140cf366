"""These tests cover how the output is divided, which requests are overhead, and what a rewind takes out."""

import pytest
from helpers import respond

OUTPUT_RATE = 10e-6
READ_RATE = 0.1e-6
THOUGHT = {"type": "thinking", "thinking": "", "signature": "c2ln"}


def text(characters):
    return {"type": "text", "text": "w" * characters}


def call(tool, name, **arguments):
    return {"type": "tool_use", "id": name, "name": tool, "input": arguments}


def billed(actor, blocks, output, read=0, written=0, **row):
    usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written, "output_tokens": output}
    respond(actor, blocks, row=row, **usage)


def result(actor, name, content="ok", is_error=False):
    block = {"type": "tool_result", "tool_use_id": name, "content": content, "is_error": is_error}
    actor.row("user", message={"content": [block]})


def profile(stage):
    stage.script.play()
    found = stage.json("profile")
    assert sum(item["cost_usd"] for item in found["items"]) == pytest.approx(found["priced_cost_usd"], abs=1e-6)
    return found


def total(found, field, **wanted):
    return sum(item[field] for item in found["items"] if wanted.items() <= item.items())


def write_a_poem(main):
    blocks = [THOUGHT, text(2600), call("Write", "w", file_path="poem.txt", content="v" * 4600), call("Bash", "b")]
    billed(main, blocks, output=8000, written=1000, effort="high")
    result(main, "w")
    result(main, "b")
    billed(main, [text(26)], output=10, read=1000, written=8010, effort="high")


def test_hidden_thinking_is_what_the_rest_of_a_response_leaves(stage):
    write_a_poem(stage.main)
    found = profile(stage)
    wrote = {part: total(found, "wrote_tokens", part=part) for part in ("thinking", "text", "edits", "calls")}
    assert wrote == pytest.approx({"thinking": 4840, "text": 1010, "edits": 2090, "calls": 70}, rel=0.03)
    assert total(found, "writing_usd", cause="output") == pytest.approx(8010 * OUTPUT_RATE)
    assert total(found, "carried_tokens", cause="output") == pytest.approx(8000, abs=2)
    assert {item["effort"] for item in found["items"] if item["cause"] == "output"} == {"high"}


def test_the_report_keeps_writing_apart_from_carrying_down_to_a_response(stage):
    write_a_poem(stage.main)
    stage.script.play()
    lines = stage.run("profile").stdout.splitlines()
    assert lines[1].startswith("output (effort high)")
    assert "wrote 8k tokens" in lines[1]
    assert "carried for 8k" in lines[1]
    names = [line.split("$")[0].rstrip() for line in lines[2:7]]
    assert names == ["  thinking", "    before Write poem.txt", "  edits", "  text", "  other calls"]


def test_thinking_that_is_not_sent_back_is_not_carried(stage):
    billed(stage.main, [THOUGHT, text(2600)], output=6000, written=1000)
    stage.main.hear("Go on.")
    billed(stage.main, [text(26)], output=10, read=1000, written=1001)
    found = profile(stage)
    assert total(found, "carried_tokens", part="thinking") == 0
    assert total(found, "carried_tokens", part="text") == pytest.approx(1000, abs=5)


def test_a_request_is_overhead_only_if_all_its_calls_are(stage):
    responses = [
        [("TaskUpdate", False), ("TaskCreate", False)],
        [("TaskUpdate", False), ("Read", False)],
        [("TaskOutput", False)],
        [("Edit", True), ("Bash", True)],
        [("Edit", True), ("Bash", False)],
    ]
    for turn, calls in enumerate(responses):
        blocks = [call(tool, f"{tool}{turn}", file_path="/a") for tool, _ in calls]
        billed(stage.main, blocks, output=100, read=10_000 * (turn + 1))
        for tool, fails in calls:
            result(stage.main, f"{tool}{turn}", is_error=fails)
    overhead = {row["kind"]: (row["requests"], row["cost_usd"]) for row in profile(stage)["overhead"]}
    reads = {"to-do": 10_000, "poll": 30_000, "failed": 40_000}
    assert overhead == {kind: (1, pytest.approx(100 * OUTPUT_RATE + read * READ_RATE)) for kind, read in reads.items()}
    assert "  had every call fail" in stage.run("profile").stdout


@pytest.mark.parametrize("is_compacted", [False, True])
def test_rewound_rows_are_paid_for_but_no_longer_carried(stage, is_compacted):
    main = stage.main
    billed(main, [call("Bash", "kept", command="ls")], output=100, written=1000)
    result(main, "kept", "k" * 4000)
    billed(main, [text(260)], output=100, read=1000, written=2100)
    point = main._last_row
    main.hear("Try the long way.")
    billed(main, [call("Bash", "gone", command="cat")], output=100, read=3100, written=110)
    result(main, "gone", "g" * 10_000)
    billed(main, [text(260)], output=100, read=3210, written=5100)
    if is_compacted:
        main.row("system", subtype="compact_boundary", compactMetadata={"trigger": "manual"})
        main.row("user", message={"content": "We went the long way."}, isCompactSummary=True)
    main._last_row = point
    main.hear("Read this instead. " + "p" * 30_000)  # The prompt grows, so its size does not show the rewind.
    billed(main, [text(26)], output=10, read=3100, written=12_100)
    found = profile(stage)
    assert total(found, "cost_usd", call="gone") == pytest.approx(5000 * 2.5e-6)
    assert total(found, "cost_usd", cause="prompt") == pytest.approx(12_010 * 2.5e-6, rel=0.02)
    assert total(found, "cost_usd", call="kept") == pytest.approx(2000 * (2.5e-6 + 3 * READ_RATE), rel=0.02)
    assert total(found, "cost_usd", cause="other") == 0


def test_counts_from_early_in_a_response_do_not_swell_the_thinking(stage):
    for turn in range(20):
        respond(stage.main, [call("Bash", f"b{turn}", command="x" * 200)], stop=None, output_tokens=25, input_tokens=9)
        result(stage.main, f"b{turn}")
    billed(stage.main, [THOUGHT, text(2600)], output=1500, written=1000)
    assert total(profile(stage), "wrote_tokens", part="thinking") == pytest.approx(500, rel=0.03)
