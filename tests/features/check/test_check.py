"""`agenttop check`: what fails a run, and what must not pass one."""

import json
import time

import pytest
from helpers import drop_files, respond, troubled_run


def limits(stage, *words):
    stage.script.play()
    result = stage.run("check", *words, "--json")
    found = [breach["limit"] for breach in json.loads(result.stdout)["breaches"]]
    assert result.exit_code == bool(found)
    return found


def nested(stage, reported=None):
    lead = stage.main.spawn("lead", "Lead", "Go.")
    lead.collect(worker := lead.spawn("worker", "Deep", "Go.").answer("Done."))
    stage.main.collect(lead.answer("Done.")).answer("Done.").close(reported)
    return worker


def test_a_run_at_its_limits_passes_and_one_over_has_a_line_for_each(stage):
    worker = nested(stage)
    assert limits(stage) == []
    cost = stage.json("usage")["total"]["cost_usd"]
    assert limits(stage, "--max-cost", str(cost), "--max-agents", "2", "--max-depth", "2") == []
    over = ("--max-cost", str(cost - 1e-6), "--max-agents", "1", "--max-depth", "0")
    result = stage.run("check", *over)
    assert [line.partition(":")[0] for line in result.stdout.splitlines()] == ["max-cost", "max-agents", "max-depth"]
    assert result.exit_code == 1
    assert stage.json("check", *over)["breaches"][2]["agent"] == worker.id


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ((), {"failed"}),
        (("--max-agents", "50"), {"failed"}),
        (("--max-cost", "50"), {"failed"}),
        (("--fail-on", "Refused, looping"), {"refused", "looping"}),
        (("--fail-on", "refused", "--fail-on", "failed"), {"refused", "failed"}),
        (("--fail-on", "warning"), {"warning"}),
        (("--fail-on", "runaway"), set()),
    ],
)
def test_what_it_fails_on(stage, words, expected):
    found = set(limits(troubled_run(stage, "No such file."), *words))
    assert found - {"lost"} == expected


def test_a_rule_that_is_named_counts_though_it_is_turned_off(stage):
    stage.configure('ignore = ["looping"]')
    assert limits(troubled_run(stage, "No such file."), "--fail-on", "looping") == ["looping"]


@pytest.mark.parametrize(("word", "advice"), [("faild", "'failed'"), ("cycle", "agenttop lint"), ("", "There are")])
def test_a_word_that_could_match_nothing_is_a_wrong_call(stage, word, advice):
    result = stage.run("check", "--fail-on", word)
    assert (result.exit_code, advice in result.stderr) == (2, True)


def test_a_run_that_is_not_there_fails(stage):
    stage.script.pending.clear()
    assert limits(stage) == limits(stage, "abc") == ["session"]
    assert limits(stage, str(stage.write("empty.jsonl", ""))) == ["session"]


def test_a_model_with_no_price_fails_only_a_cost_limit(stage):
    respond(stage.main, model="house-model", output_tokens=50)
    stage.main.close(0.001)
    assert (limits(stage, "--max-cost", "100"), limits(stage, "--max-agents", "1")) == (["max-cost"], [])


@pytest.mark.parametrize(("reported", "expected"), [(None, ["max-cost"]), (6.0, ["max-cost"]), (4.0, [])])
def test_a_lower_bound_passes_only_on_claude_codes_own_total(stage, reported, expected):
    nested(stage, reported)
    drop_files(stage)
    assert limits(stage, "--max-cost", "5") == expected


def test_the_larger_of_the_two_totals_counts(stage):
    nested(stage, reported=6.0)
    assert limits(stage, "--max-cost", "5") == ["max-cost"]
    assert "$6.00 by Claude Code's own total" in stage.run("check", "--max-cost", "6").stderr


def test_a_smaller_total_of_claude_codes_does_not_excuse_the_transcripts(stage):
    nested(stage, reported=0.0001)
    assert limits(stage, "--max-cost", "0.001") == ["max-cost"]


def test_a_run_that_was_cut_off_fails_unless_something_else_is_named(stage):
    stage.main.collect(stage.main.spawn("worker", "Cut", "Go.").be_halted("Bash", "Over the cap.", command="make"))
    stage.main.answer("Done.").close()
    assert limits(stage) == limits(stage, "--max-cost", "50") == ["stopped"]
    assert limits(stage, "--fail-on", "failed") == []


def test_an_unreadable_file_fails_any_check(stage):
    worker = nested(stage)
    stage.script.play()
    worker.path.unlink()
    worker.path.mkdir()
    assert limits(stage, "--fail-on", "runaway") == ["unreadable"]


def test_a_session_at_work_fails_and_one_between_turns_does_not(stage):
    stage.script, main = stage.session("Now.", time.time() - 30, seed=1)
    call = main.begin("Bash", command="make")
    assert limits(stage, "--max-cost", "5") == ["unfinished"]
    main.finish(call, "ok")
    main.answer("Done.")
    assert limits(stage, "--max-cost", "5") == []
