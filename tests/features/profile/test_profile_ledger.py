"""The profiler against a bill that was made by other means, and its forecasts against reruns."""

import random
from collections import Counter

import pytest
from helpers import START
from ledger import Ledger, count, wording
from ledger_jobs import KINDS, TOOLS, Call, DropFirstResult, SwitchModel, Task, changed, code, log, prose, railway

TOLERANCE = 0.025  # Of the run's cost.
SEEDS = range(4)
PLANNER_TOOLS = "planner.tools=Agent,Grep,Read"
BUILDER_TOOLS = "builder.tools=Agent,Edit,Grep,Read"


def billed(stage, job, kinds=KINDS):
    return Ledger(job, kinds, stage.project, START)


def recorded(stage, job, kinds=KINDS):
    stage.write("CLAUDE.md", wording("rules", 1900))
    for name, kind in kinds.items():
        fields = {
            "model": kind.model,
            "tools": kind.tools != tuple(TOOLS) and ", ".join(kind.tools),
            "experimental": kind.ttl != "5m" and f"\n  cacheTtl: {kind.ttl}",
        }
        if name != "main":
            stage.define(name, **{key: value for key, value in fields.items() if value})
    ledger = billed(stage, job, kinds)
    ledger.write(stage.config)
    return ledger


def profile(stage):
    """With agents under the names that the ledger has for them."""
    names = {agent["id"]: agent["description"] if agent["parent"] else "main" for agent in stage.json("tree")["agents"]}
    found = stage.json("profile")
    return found | {key: [row | {"agent": names[row["agent"]]} for row in found[key]] for key in ("items", "misses")}


def misplaced(items, ledger, fields):
    """The share of the dollars that would have to move, by the first `fields` of agent, cause and call."""
    gaps = Counter()
    for item in items:
        key = (item["agent"], item["cause"], item["call"] if item["cause"] == "tool" else None)
        gaps[key[:fields]] += item["cost_usd"]
    for key, dollars in ledger.dollars.items():
        gaps[key[:fields]] -= dollars
    return sum(map(abs, gaps.values())) / 2 / ledger.total


def test_the_ledgers_tokens_are_not_a_fixed_number_of_characters():
    texts = [write(random.Random(0), 300) for write in (prose, code, log)]
    in_prose, in_code, in_logs = (len(text) / count(text) for text in texts)
    assert in_prose > 1.25 * in_code > 1.25**2 * in_logs


@pytest.mark.parametrize("seed", SEEDS)
def test_the_dollars_add_up_and_lie_where_they_went(stage, seed):
    ledger = recorded(stage, railway(seed))
    found = profile(stage)
    assert found["cost_usd"] == pytest.approx(ledger.total, abs=1e-5)
    assert min(item["cost_usd"] for item in found["items"]) >= 0
    assert misplaced(found["items"], ledger, 1) < 1e-4
    assert misplaced(found["items"], ledger, 2) <= TOLERANCE
    assert misplaced(found["items"], ledger, 3) <= 2 * TOLERANCE


@pytest.mark.parametrize("seed", SEEDS)
def test_each_miss_is_found_with_the_call_that_was_waited_for(stage, seed):
    ledger = recorded(stage, railway(seed))
    (slow_command,) = (call for name, cause, call in ledger.dollars if (name, cause) == ("runner", "tool"))
    waits = {"main": ledger.spawn_calls["planner"], "planner": ledger.spawn_calls["runner"], "runner": slow_command}
    misses = profile(stage)["misses"]
    assert sorted((miss["agent"], miss["why"], miss["waited_for"]) for miss in misses) == [
        (name, "expired", call) for name, call in waits.items()
    ]
    assert {miss["agent"]: miss["cost_usd"] for miss in misses} == pytest.approx(dict(ledger.misses), abs=1e-5)


@pytest.mark.parametrize(("event", "why"), [(SwitchModel("sonnet"), "model"), (DropFirstResult(), "rewritten")])
def test_a_miss_with_no_wait_has_its_own_reason(stage, event, why):
    dice = random.Random(0)
    first, second, third = ([Call("Read", code(dice, lines))] for lines in (300, 400, 20))
    ledger = recorded(stage, Task("main", "main", "Tidy up.", [first, second, third, event, third]))
    found = profile(stage)
    assert [miss["why"] for miss in found["misses"]] == [why]
    assert min(item["cost_usd"] for item in found["items"]) >= 0
    assert misplaced(found["items"], ledger, 2) <= TOLERANCE


# What held before, the changes, and whether they save.
FORECASTS = {
    "a dearer model that a child inherits": ([], ["builder.model=opus"], False),
    "a cheaper model that a child inherits": ([], ["builder.model=haiku"], True),
    "a model that joins a shared cache": (["planner.model=opus"], ["planner.model=sonnet"], True),
    "an hour for one that waits": ([], ["planner.cacheTtl=1h"], True),
    "an hour for the main conversation": ([], ["main.cacheTtl=1h"], True),
    "an hour for one that never waits": ([], ["builder.cacheTtl=1h"], False),
    "five minutes for one that waits": (["planner.cacheTtl=1h"], ["planner.cacheTtl=5m"], False),
    "five minutes for one that never waits": (["builder.cacheTtl=1h"], ["builder.cacheTtl=5m"], True),
    "tools that nobody shared": ([], ["checker.tools=Bash,Grep,Read"], True),
    "tools that stay shared": ([], [BUILDER_TOOLS, BUILDER_TOOLS.replace("builder", "planner")], True),
    "tools that stop being shared": ([], ["builder.tools=Agent,Bash,Edit,Grep,Read,Skill,WebFetch"], False),
    "no CLAUDE.md": ([], ["builder.omitClaudeMd=true"], True),
    "several at once": ([], [PLANNER_TOOLS, "planner.cacheTtl=1h", "checker.model=haiku"], True),
}


@pytest.mark.parametrize("seed", SEEDS[:2])
@pytest.mark.parametrize("case", FORECASTS)
def test_a_forecast_matches_the_rerun(stage, case, seed):
    held, changes, saves = FORECASTS[case]
    job = railway(seed)
    kinds = changed(KINDS, *held)
    before = recorded(stage, job, kinds).total
    after = billed(stage, job, changed(kinds, *changes)).total
    forecast = stage.json("profile", *(f"--what-if={change}" for change in changes))["what_if"]["cost_usd"]
    assert forecast == pytest.approx(after, abs=TOLERANCE * before)
    # A small change would be within the tolerance even if it were ignored.
    assert forecast - before == pytest.approx(after - before, rel=0.35)
    assert (after < before) == saves


@pytest.mark.parametrize("seed", SEEDS)
def test_every_saving_that_is_advised_saves_when_rerun(stage, seed):
    job = railway(seed)
    before = recorded(stage, job).total
    savings = stage.json("profile")["savings"]
    assert any("planner.cacheTtl=1h" in saving["changes"] for saving in savings)
    for saving in savings:
        if ".delegate=" in saving["changes"][0] or ".inline=" in saving["changes"][0]:
            continue  # These change the job and no definition, so test_moved_work.py runs them again.
        saved = before - billed(stage, job, changed(KINDS, *saving["changes"])).total
        assert saved > 0, saving
        assert saving["saves_usd"] == pytest.approx(saved, abs=TOLERANCE * before), saving
