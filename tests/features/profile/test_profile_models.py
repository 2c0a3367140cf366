"""These tests cover which model a forecast takes an alias for, and how that model counts tokens."""

import pytest
from helpers import respond

PIN = "ANTHROPIC_DEFAULT_SONNET_MODEL"


def run_on(stage, model):
    respond(stage.main, model=model, input_tokens=50_000, output_tokens=1_000)
    stage.script.play()


def forecast(stage, change="main.model=sonnet"):
    return stage.json("profile", "--what-if", change)["what_if"]


@pytest.mark.parametrize("pin", ["claude-sonnet-4-6", "claude-sonnet-4-6[1m]", " claude-sonnet-4-6 "])
def test_an_alias_means_what_the_settings_pin_it_to(stage, pin):
    stage.write(".claude/settings.json", {"env": {PIN: pin}})
    run_on(stage, "claude-opus-4-6")
    found = forecast(stage)
    assert found["cost_usd"] == pytest.approx(50_000 * 3e-6 + 1_000 * 15e-6)
    (note,) = found["notes"]
    assert "claude-sonnet-4-6" in note
    assert PIN in note
    assert [saving["model"] for saving in stage.json("profile")["savings"]] == ["claude-sonnet-4-6"]
    assert "main: run on sonnet-4-6" in stage.run("profile").stdout


def test_a_pin_with_no_price_is_refused_by_name(stage):
    stage.write(".claude/settings.json", {"env": {PIN: "our-own-deployment"}})
    run_on(stage, "claude-opus-4-6")
    result = stage.run("profile", "--what-if", "main.model=sonnet")
    assert result.exit_code != 0
    assert "our-own-deployment" in result.stderr
    assert PIN in result.stderr
    assert stage.json("profile")["savings"] == []


def test_an_alias_means_what_it_was_seen_to_run_though_a_newer_model_ran(stage):
    stage.define("packer", model="sonnet")
    stage.main.collect(stage.main.spawn("packer", "Pack", "Pack.", "claude-sonnet-4-5").answer("Packed."))
    stage.main.collect(stage.main.spawn("clerk", "Count", "Count.", "claude-sonnet-5-6").answer("Counted."))
    stage.script.play()
    assert forecast(stage)["notes"][0] == "sonnet is taken to be claude-sonnet-4-5, which it was seen to run."


def test_a_guess_from_the_price_list_is_named_as_one(stage):
    run_on(stage, "claude-opus-5-6")
    (note,) = forecast(stage)["notes"]
    assert note.startswith("sonnet is taken to be claude-sonnet-")
    assert "price list" in note


def test_a_model_with_the_newer_tokeniser_is_billed_for_more_tokens(stage):
    run_on(stage, "claude-opus-4-6")
    found = forecast(stage, "main.model=claude-opus-4-7")
    assert found["cost_usd"] == pytest.approx(1.3 * (50_000 * 5e-6 + 1_000 * 25e-6))
    assert "30% more tokens" in found["notes"][0]


def test_the_older_tokeniser_is_mentioned_but_not_counted_on(stage):
    run_on(stage, "claude-opus-4-7")
    found = forecast(stage, "main.model=claude-opus-4-6")
    assert found["cost_usd"] == pytest.approx(50_000 * 5e-6 + 1_000 * 25e-6)
    assert "23% fewer tokens" in found["notes"][0]
