"""These tests cover the forecast for `autoCompactWindow`, and the search for a window."""

import json

import pytest
from helpers import respond

# These are the dollars for a token on the model that `respond` names.
INPUT = 2e-6
OUTPUT = 10e-6
READ = 0.1e-6
WRITE = 2.5e-6


def work(actor, sizes, previous=0):
    """Each turn reads the one before it from the cache, and writes the rest."""
    for size in sizes:
        actor.hear("Go on.")
        respond(actor, cache_read_input_tokens=previous, cache_creation_input_tokens=size - previous, output_tokens=100)
        previous = size


def long_job(stage):
    work(stage.main, range(20_000, 500_000, 1_000))
    stage.script.play()


def forecast(stage, window):
    found = stage.json("profile", "--what-if", f"main.autoCompactWindow={window}")
    return found["what_if"]["cost_usd"] - found["cost_usd"], " ".join(found["what_if"]["notes"])


def windows(stage, *options):
    savings = stage.json("profile", *options)["savings"]
    return [saving for saving in savings if "autoCompactWindow" in saving["changes"][0]]


@pytest.mark.parametrize("window", ["100000", "100k", "100,000", "100K"])
def test_a_compaction_is_paid_for_and_later_turns_carry_less(stage, window):
    work(stage.main, [20_000, 66_000, 68_000, 69_000])
    stage.script.play()
    summary = 66_000 * READ + 1_400 * INPUT + 5_000 * OUTPUT
    new_turns = 33_000 * WRITE + 33_000 * READ + 1_000 * WRITE
    old_turns = 66_000 * READ + 2_000 * WRITE + 68_000 * READ + 1_000 * WRITE
    added, notes = forecast(stage, window)
    assert added == pytest.approx(summary + new_turns - old_turns, abs=1e-5)
    assert "1 compaction at that window" in notes
    assert "Reading files again is left out" in notes


def test_a_window_that_is_never_reached_changes_nothing(stage):
    work(stage.main, [20_000, 66_000])
    stage.script.play()
    added, notes = forecast(stage, "100k")
    assert added == pytest.approx(0, abs=1e-6)
    assert "adds no compaction" in notes


@pytest.mark.parametrize(("trigger", "count"), [("auto", "2 compactions"), ("manual", "1 compaction ")])
def test_only_a_compaction_that_the_user_asked_for_would_still_come(stage, trigger, count):
    work(stage.main, range(20_000, 167_000, 1_000))
    stage.main.wait(1).row("system", subtype="compact_boundary", compactMetadata={"trigger": trigger})
    work(stage.main, range(33_000, 80_000, 1_000))
    stage.script.play()
    assert count in forecast(stage, "150k")[1]


@pytest.mark.parametrize("window", ["200", "2000000", "soon", "-100000"])
def test_a_window_out_of_range_is_refused(stage, window):
    long_job(stage)
    assert (
        "must be from 100000 to 1000000" in stage.run("profile", "--what-if", f"main.autoCompactWindow={window}").stderr
    )


def test_the_advice_allows_for_reading_again(stage):
    long_job(stage)
    (saving,) = windows(stage)
    added, _ = forecast(stage, saving["changes"][0].partition("=")[2])
    assert 0 < saving["saves_usd"] < -added
    assert saving["compactions"] > 1
    assert not saving["same_work"]


def test_no_window_is_advised_that_pays_only_if_nothing_is_read_again(stage):
    work(stage.main, [20_000, *range(66_000, 72_600, 100)])
    stage.script.play()
    assert forecast(stage, "100k")[0] < -0.05 * stage.json("profile")["cost_usd"]
    assert not windows(stage)


def test_a_window_that_has_been_set_since_is_not_advised(stage):
    stage.write(".claude/settings.json", {"autoCompactWindow": 100_000})
    long_job(stage)
    assert not windows(stage)


def test_the_variable_comes_before_the_setting(stage):
    stage.write(".claude/settings.json", {"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "900000"}})
    long_job(stage)
    assert not windows(stage)
    assert "changes nothing" in forecast(stage, "200k")[1]


def test_the_patch_writes_a_number_where_the_key_already_is(stage):
    stage.write(".claude/settings.json", json.dumps({"autoCompactWindow": 900_000}, indent=2) + "\n")
    long_job(stage)
    patch = stage.run("profile", "--patch", "--what-if", "main.autoCompactWindow=200k").stdout
    assert '.claude/settings.json\n@@ -1,3 +1,3 @@\n {\n-  "autoCompactWindow": 900000\n' in patch
    assert '+  "autoCompactWindow": 200000\n' in patch


def test_outside_any_project_the_window_goes_in_the_users_settings(stage):
    long_job(stage)
    stage.project = stage.home / "elsewhere"
    (saving,) = windows(stage, "--all")
    assert saving["path"] == stage.catalog().settings.user_file
