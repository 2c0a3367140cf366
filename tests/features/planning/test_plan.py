"""What `plan` says of the main conversation, of a type that has never run, and of the guard."""

import pytest
from helpers import respond

from agenttop.demo.setup import SimulatedSetup
from agenttop.model.types import FORCE_VARIABLE, MODEL_VARIABLE


@pytest.fixture
def chain(stage):
    for name, tools in (("a", "Agent(b)"), ("b", "Agent(c)"), ("c", "Read")):
        stage.define(name, tools=tools, model="sonnet")
    return stage


def floor(stage, name="c"):
    return stage.json("plan", name)["root"]["floor_usd"]


@pytest.mark.parametrize("seconds", [10, 4000])
def test_the_main_conversations_share_is_what_it_paid_to_spawn_and_hear_back(chain, seconds):
    child = chain.main.spawn("c", "Read", "Read it.").use("Read", "ok", seconds).answer("word " * 4000)
    chain.main.collect(child).answer("Done.").close()
    main = chain.agents()["main"]
    plan = chain.json("plan", "c")
    # The simulator bills four characters as a token, and a real answer has 2.6. Opus writes them to the cache.
    denser = (20_000 / 2.6 - 20_000 / 4) * 8e-6
    assert plan["main"]["cost_usd"] == pytest.approx(main["cost_usd"] + denser, rel=0.01)
    assert plan["total"]["cost_usd"] == pytest.approx(main["subtree"]["cost_usd"] + denser, rel=0.01)
    assert "flat" not in chain.run("plan", "c").stdout
    as_agent = chain.json("plan", "c", "--as-agent")
    assert (as_agent["main"], as_agent["total"]["cost_usd"]) == (None, as_agent["root"]["cost_usd"])


def test_the_main_conversations_other_work_is_left_out(chain):
    respond(chain.main.say("First, something else."), output_tokens=1_000_000)
    chain.main.hear("Now read it.")
    chain.main.collect(chain.main.spawn("c", "Read", "Read it.").answer("Done.")).answer("Done.").close()
    assert chain.agents()["main"]["cost_usd"] > 10
    assert chain.json("plan", "c")["main"]["cost_usd"] < 0.2


def test_before_a_first_run_there_is_a_floor_and_no_cost(chain):
    plan = chain.json("plan", "a", "--fanout", "2")
    parts = [plan["main"], plan["root"], *plan["levels"]]
    assert [(part["cost_usd"], part["floor_usd"] > 0) for part in parts] == [(None, True)] * 4
    assert plan["total"]["floor_usd"] == pytest.approx(sum(part["floor_usd"] for part in parts))
    output = chain.run("plan", "a").stdout
    assert "$" not in output
    assert "run it once" in output


def test_a_type_without_a_run_has_no_dollars_beside_one_that_has(chain):
    chain.main.collect(chain.main.spawn("c", "Read", "Read it.").answer("Done.")).answer("Done.").close()
    chain.script.play()
    rows = chain.run("plan", "b", "--fanout", "2").stdout.splitlines()
    costs = [row.split()[-1] for row in rows[1:6]]
    assert costs[:2] == ["?", "?"]
    assert costs[2].startswith("$")
    assert costs[4].startswith("≥$")


def test_a_floor_follows_claude_md_tools_and_model(chain):
    bare = floor(chain)
    chain.write("CLAUDE.md", "word " * 10_000 + "<!-- " + "unsent " * 10_000 + "-->")
    assert floor(chain) - bare == pytest.approx(10_000 * 2e-6, rel=0.25)
    chain.define("c", tools="Read", model="sonnet", omitClaudeMd="true")
    assert floor(chain) == bare
    chain.define("c", tools="Read, Bash", model="sonnet", omitClaudeMd="true")
    assert (with_bash := floor(chain)) > bare
    chain.write(".claude/settings.json", {"env": {MODEL_VARIABLE: "opus"}})
    assert floor(chain) == with_bash
    chain.write(".claude/settings.json", {"env": {MODEL_VARIABLE: "opus", FORCE_VARIABLE: "1"}})
    assert floor(chain) == pytest.approx(2 * with_bash)


def test_a_child_inherits_its_parents_model_and_an_unpriced_one_has_no_floor(chain):
    on_sonnet = floor(chain)
    chain.define("c", tools="Read")
    assert chain.json("plan", "b", "--fanout", "1")["levels"][0]["floor_usd"] == on_sonnet > floor(chain)
    chain.define("c", tools="Read", model="mystery")
    assert floor(chain) == 0


def test_a_floor_is_below_the_set_up_of_an_agent_that_shares_its_siblings_cache(chain):
    rules = "Keep each change small, and test it. " * 200
    chain.write("CLAUDE.md", rules)
    chain.define("twin", tools="Read", model="sonnet")
    unseen = floor(chain, "twin")
    chain.script.setups = {"c": SimulatedSetup(tools=("Read",), system="Read well. " * 200, instructions=rules)}
    for name in ("first", "second"):
        chain.main.collect(chain.main.spawn("c", name, "Go.").answer("Done."))
    chain.main.answer("Done.").close()
    second = chain.agents()["second"]
    assert second["tokens"]["cache_read"] > 0
    paid_for_input = second["cost_usd"] - second["tokens"]["output"] * 10e-6
    assert paid_for_input / 2 < floor(chain, "twin") < paid_for_input
    assert paid_for_input > unseen != floor(chain, "twin")


@pytest.mark.parametrize(
    ("limits", "options", "cuts"),
    [
        (("--max-depth", "3", "--max-agents", "13", "--max-cost", "9", "--allowlists"), (), []),
        (("--max-depth", "2"), (), [("max-depth", 2, 9)]),
        (("--max-agents", "12"), (), [("max-agents", 12, 1)]),
        (("--max-agents", "3", "--max-depth", "1"), ("--as-agent",), []),
        (("--max-cost", "0.001"), (), [("max-cost", 0.001, None)]),
        (("--max-branch-cost", "0.001"), (), [("max-branch-cost", 0.001, None)]),
        (("--max-branch-cost", "9"), (), []),
    ],
)
def test_a_plan_says_where_the_guard_would_cut(chain, limits, options, cuts):
    chain.run("guard", "install", *limits)
    plan = chain.json("plan", "a", *options)
    assert [(cut["limit"], cut["value"], cut["agents"]) for cut in plan["guard"]] == cuts
    assert ("The guard" in chain.run("plan", "a", *options).stdout) == bool(cuts)


def test_allowlists_would_refuse_what_past_runs_spawned_off_the_list(chain):
    top = chain.main.spawn("a", "top", "Top.")
    chain.main.collect(top.collect(top.spawn("c", "stray", "Go.").answer("Done.")).answer("Done.")).answer(
        "Ok."
    ).close()
    chain.script.play()
    assert chain.json("plan", "a")["guard"] == []
    chain.run("guard", "install", "--allowlists")
    assert "The guard's allowlists would refuse a → c." in chain.run("plan", "a").stdout
