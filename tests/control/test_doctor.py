"""Saying when we are out of date."""

import pytest
from helpers import START, respond, screen_text

from agenttop.features.findings.drift import drift
from scripts.still import press

NEWER = "2.2.0"


def run(stage, version=NEWER, reported=None, **usage):
    stage.script.version = version
    stage.main.hear("A secret.")
    respond(stage.main, output_tokens=100_000, **usage)
    stage.main.close(reported)


def test_unknown_kinds_are_counted_over_all_files_and_are_never_text(stage):
    child = stage.main.spawn("worker", "a", "a")
    for actor in (stage.main, child):
        actor.row("checkpoint")
    child.row("attachment", attachment={"type": "hologram"})
    child.row("a secret sentence")
    child.row("file-history-snapshot")
    stage.script.play()
    assert stage.json("tree")["session"]["unknown"] == {"(other)": 1, "attachment:hologram": 1, "checkpoint": 2}


@pytest.mark.parametrize(
    ("version", "reported", "said"),
    [
        (NEWER, 1.1, None),
        (NEWER, 3.0, "its own total is $2.00 higher"),
        (NEWER, 0.5, "its own total is $0.50 lower"),
        ("2.1.99", 3.0, None),
    ],
)
def test_a_gap_counts_if_it_is_large_and_the_release_is_newer(stage, version, reported, said):
    run(stage, version, reported)
    assert drift(stage.read(), has_own_prices=False) == said
    assert drift(stage.read(), has_own_prices=True) is None


def test_lost_counts_and_a_crash_explain_a_gap(stage):
    respond(stage.main, output_tokens=900_000)
    restart = stage.main.wait(100).now
    run(stage)
    stage.script.append(
        stage.main.now, stage.main.path, {"type": "cost-state", "totalCostUSD": 1, "startTime": restart * 1000}
    )
    assert drift(stage.read(), has_own_prices=False) is None
    script, main = stage.session("Again.", START, seed=3)
    script.version = NEWER
    main.hear("Go.")
    respond(main, stop=None, output_tokens=2)
    main.close(5.0)
    script.play()
    assert drift(stage.open(script), has_own_prices=False) is None


@pytest.mark.anyio
@pytest.mark.parametrize(("version", "is_said"), [(NEWER, True), ("2.1.99", False)])
async def test_the_screen_says_so_in_one_line(stage, version, is_said):
    stage.main.row("checkpoint")
    run(stage, version)
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot)
        assert ("2.2.0 is newer than agenttop knows" in screen_text(app).split("\n")[1]) == is_said


def test_doctor_names_what_is_off_and_quotes_nothing(stage):
    stage.main.row("checkpoint")
    run(stage, model="arn:aws:bedrock:us-east-1:123456789012:profile/x")
    stage.script.play()
    stage.write(".claude/settings.json", {"statusLine": {"command": "mine --token secret"}})
    stage.run("guard", "install", "--max-cost", "5")
    stage.configure("bel = true")
    printed = stage.run("doctor").stdout
    wanted = (
        "2.2.0 is the newest seen",
        "which is older",
        "--max-cost 5",
        "your own",
        "checkpoint ×1",
        "ACCOUNT",
        "unknown key bel",
    )
    assert [part for part in wanted if part not in printed] == []
    assert [part for part in ("secret", "123456789012", str(stage.home)) if part in printed.lower()] == []


def test_doctor_works_with_nothing_there(stage):
    facts = stage.json("doctor")
    assert (facts["sessions"], facts["claude_code"]["newest_seen"], facts["faults"]) == (0, None, [])
