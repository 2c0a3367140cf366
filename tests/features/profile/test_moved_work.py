"""The forecasts that move work between a parent and a subagent, against the ledger's bill for the other arrangement."""

import random
import re

import pytest
from helpers import START
from ledger import Ledger
from ledger_jobs import KINDS, Call, Kind, Task, code, prose

from agenttop.claude.reading_calls import only_reads

TOLERANCE = 0.06  # Of the dearer run.
TYPES = KINDS | {"scout": Kind("sonnet", ("Read",)), "lead": Kind("sonnet")}


def reads(count, seed=0, lines=300):
    dice = random.Random(seed)
    return [[Call("Read", code(dice, lines))] for _ in range(count)]


def edits(count):
    return [[Call("Edit", "Changed.")] for _ in range(count)]


def task(name, kind, steps):
    dice = random.Random(name)
    return Task(name, kind, prose(dice, 120), steps, prose(dice, 500))


def job(*steps):
    return task("main", "main", [step for part in steps for step in part])


def scout(steps, name="scout"):
    return [[task(name, "scout", steps)]]


def cost(stage, work):
    return Ledger(work, TYPES, stage.project, START).total


def record(stage, work):
    stage.define("scout", model="sonnet", tools="Read")
    Ledger(work, TYPES, stage.project, START).write(stage.config)


def forecast(stage, change):
    return stage.json("profile", "--what-if", change)["what_if"]


def assert_forecasts(stage, before, change, after):
    record(stage, before)
    costs = [cost(stage, before), cost(stage, after)]
    assert abs(costs[0] - costs[1]) > 2 * TOLERANCE * max(costs)
    assert forecast(stage, change)["cost_usd"] == pytest.approx(costs[1], abs=TOLERANCE * max(costs))


def nesting_line(stage):
    return next(row for row in stage.run("tree").stdout.splitlines() if row.startswith("nesting"))


def test_inline_matches_the_parent_doing_the_work(stage):
    assert_forecasts(stage, job(scout(reads(9)), edits(30)), "scout.inline=true", job(reads(9), edits(30)))


def test_inline_follows_a_type_that_spawns_itself(stage):
    inner = task("inner", "lead", reads(6, seed=1))
    before = job([[task("outer", "lead", [*reads(4), [inner]])]], edits(40))
    assert_forecasts(stage, before, "lead.inline=true", job(reads(4), reads(6, seed=1), edits(40)))


def test_delegate_matches_subagents_doing_the_reading(stage):
    before = job(reads(8), edits(20), reads(7, seed=1), edits(30))
    after = job(scout(reads(8)), edits(20), scout(reads(7, seed=1), "second"), edits(30))
    assert_forecasts(stage, before, "main.delegate=scout", after)


def test_the_tree_says_what_nesting_paid(stage):
    record(stage, job(scout(reads(9)), edits(30)))
    found = stage.json("profile", "--what-if", "scout.inline=true")
    assert f"paid ${found['what_if']['cost_usd'] - found['cost_usd']:.2f} here" in nesting_line(stage)


def test_a_subagent_with_little_to_do_cost_money_and_is_advised_against(stage):
    record(stage, job([[task("small", "checker", reads(1, lines=5))]], edits(2)))
    assert "nesting cost $" in nesting_line(stage)
    assert "Do not spawn checker subagents" in stage.run("profile").stdout


def test_work_that_would_not_fit_is_said_so_and_never_advised(stage):
    record(stage, job([[task(f"part {n}", "checker", reads(1, n, lines=3000)) for n in range(24)]]))
    assert "would not fit" in nesting_line(stage)
    assert "would not have fitted" in forecast(stage, "checker.inline=true")["notes"][0]
    assert "inline" not in str(stage.json("profile")["savings"])


def test_the_nesting_line_marks_a_lower_bound(stage):
    record(stage, job(scout(reads(9)), edits(60)))
    (transcript,) = stage.config.glob("projects/*/*/subagents/*.jsonl")
    transcript.write_text(re.sub(r'"stop_reason":"\w+"', '"stop_reason":null', transcript.read_text()))
    assert re.search(r"paid ~\$.* instead of ≥\$", nesting_line(stage))


def test_without_the_subagents_files_nesting_is_not_known(stage):
    record(stage, job(scout(reads(3)), edits(3)))
    for path in stage.config.glob("projects/*/*/subagents/*.jsonl"):
        path.unlink()
    assert "not known" in nesting_line(stage)
    assert "not on record" in stage.run("profile", "--what-if", "scout.inline=true").stderr


def test_advice_names_the_reading_and_gives_a_sentence(stage):
    record(stage, job(edits(1), reads(9), edits(80)))
    report = stage.run("profile").stdout
    assert "main: hand 9 reads to Explore" in report
    assert "turn 1: 9 reads cost $" in report
    assert "ask it for a short summary" in report
    (saving,) = [each for each in stage.json("profile")["savings"] if each["changes"] == ["main.delegate=Explore"]]
    (stretch,) = saving["costliest_stretches"]
    assert (saving["stretches"], stretch["turn"], stretch["calls"]) == (1, 1, 9)
    assert f"cost ${stretch['carrying_usd']:.2f} to carry" in report
    assert saving["sentence"] in " ".join(report.split())


def test_a_file_that_is_edited_later_stays_with_the_agent(stage):
    record(stage, job(reads(9), edits(80)))
    (transcript,) = stage.config.glob("projects/*/*.jsonl")
    one_file = re.sub(r'"file_path":"[^"]*"', '"file_path":"/srv/rail/fares.py"', transcript.read_text())
    transcript.write_text(one_file)
    assert "no long stretch of reading" in forecast(stage, "main.delegate=Explore")["notes"][0]


def test_short_reading_is_not_delegated(stage):
    record(stage, job(reads(2), edits(1), reads(2), edits(20)))
    assert "no long stretch of reading" in forecast(stage, "main.delegate=Explore")["notes"][0]


@pytest.mark.parametrize(
    ("change", "reason"), [("main.delegate=nobody", "no agent type 'nobody'"), ("main.inline=true", "no parent")]
)
def test_a_change_that_means_nothing_is_refused(stage, change, reason):
    record(stage, job(reads(1)))
    result = stage.run("profile", "--what-if", change)
    assert result.exit_code
    assert reason in " ".join(result.stderr.split())


@pytest.mark.parametrize("command", ["cd a && git diff main | head -50", "grep -rn 'a|b > c' . 2>/dev/null", "ls"])
def test_commands_that_only_print_are_reading(command):
    assert only_reads(command)


@pytest.mark.parametrize("command", ["", "cat a > b", "ls; make", "find . -delete", 'echo "$(make)"', "git commit"])
def test_other_commands_are_not(command):
    assert not only_reads(command)


def test_work_must_fit_in_the_window_that_the_user_chose(stage):
    record(stage, job([[task(f"part {n}", "checker", reads(1, n, lines=3000)) for n in range(3)]]))
    assert "would not fit" not in nesting_line(stage)
    stage.write(".claude/settings.json", {"autoCompactWindow": 100_000})
    assert "would not fit in 67k" in nesting_line(stage)
    assert "would not fit in 67k" in stage.run("export").stdout
    assert "would not have fitted" in forecast(stage, "checker.inline=true")["notes"][0]
