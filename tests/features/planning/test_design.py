"""`types`, `plan` and `init`."""

import pytest
from helpers import respond

from agenttop.features.planning.init_command import RECIPES
from agenttop.model.types import DEPTH_VARIABLE


@pytest.fixture
def chain(stage):
    for name, tools in (("a", "Agent(b)"), ("b", "Agent(c)"), ("c", "Agent(d)"), ("d", "Read")):
        stage.define(name, tools=tools, model="haiku")
    return stage


def past_run(stage):
    """One a starts two b, each of which starts one c."""
    top = stage.main.spawn("a", "top", "Top.")
    middles = [top.spawn("b", "middle", "Middle.") for _ in range(2)]
    for middle, output in zip(middles, (100_000, 300_000), strict=True):
        leaf = middle.spawn("c", "leaf", "Leaf.")
        respond(leaf, output_tokens=output)
        middle.collect(leaf).answer("Done.")
    stage.main.collect(top.collect(*middles).answer("Done.")).answer("Done.").close()
    stage.script.play()


def test_types_tells_edges_apart_and_counts_past_runs(chain):
    chain.define("e", tools="Agent(ghost, Plan)")
    chain.write(".claude/settings.json", {"permissions": {"deny": ["Agent(plan)"]}})
    listing = {
        "type": "agent_listing_delta",
        "addedTypes": ["from-flag", "new-built-in"],
        "builtInTypes": ["new-built-in"],
    }
    chain.main.row("attachment", attachment=listing)
    past_run(chain)
    document = chain.json("types")
    edges = {(edge["parent"], edge["child"]): edge for edge in document["edges"]}
    types = {each["name"]: each for each in document["types"]}
    assert (edges["a", "b"]["declared"], edges["a", "b"]["observed"]) == (True, 2)
    assert (edges["main", "a"]["declared"], edges["e", "ghost"]["dangling"]) == (False, True)
    assert edges["e", "Plan"]["denied_by"].endswith("settings.json")
    assert (types["c"]["model"], types["c"]["actual_models"]) == ("haiku", ["claude-sonnet-5-6"])
    assert (types["c"]["runs"], types["c"]["median_tokens"], types["c"]["median_cost_usd"]) == (2, 200_000, 2)
    assert (types["new-built-in"]["scope"], document["session_only"][0]["name"]) == ("built-in", "from-flag")
    assert "b ×2" in chain.run("types").stdout


def test_shadowed_and_skipped_files_are_listed_with_reasons(chain):
    chain.define("a", chain.home)
    chain.write(".claude/agents/draft.md", "---\nname: draft\n---\n")
    output = chain.run("types").stdout
    assert "shadowed ~/.claude/agents/a.md: .claude/agents/a.md comes first" in output
    assert "draft.md: it has no description" in output


def test_mermaid_keeps_names_as_text(stage):
    stage.define("""'x"] --> <b>'""", file="x", tools="Agent(ghost)")
    assert stage.run("types", "--mermaid").stdout.splitlines() == [
        "flowchart TD",
        '    t0["main"]',
        '    t1["x#34;#93; --#62; #60;b#62;"]',
        '    t2["ghost<br>no such type"]',
        "    t1 --x t2",
        "    t0 --> t1",
    ]


def test_with_no_history_a_plan_has_counts_cut_at_the_limit_and_no_cost(chain):
    plan = chain.json("plan", "a", "--fanout", "3")
    assert [(level["depth"], level["types"], level["agents"]) for level in plan["levels"]] == [
        (2, ["b"], 3),
        (3, ["c"], 9),
    ]
    assert (plan["agents"], plan["tokens"], plan["cost_usd"], plan["cut"]) == (12, None, None, ["c"])
    chain.write(".claude/settings.json", {"env": {DEPTH_VARIABLE: "9"}})
    assert chain.json("plan", "a", "--fanout", "3")["agents"] == 3 + 9 + 27


def test_as_agent_starts_a_level_higher_and_is_bound_by_the_roots_list(chain):
    plan = chain.json("plan", "a", "--fanout", "3", "--as-agent")
    assert (plan["agents"], list(plan["refused"])) == (3, ["c"])
    chain.define("a", tools="Agent(b, c, d)")
    assert [level["agents"] for level in chain.json("plan", "a", "--fanout", "3", "--as-agent")["levels"]] == [3, 9, 27]


def test_sizes_and_fanout_come_from_past_runs(chain):
    past_run(chain)
    total = chain.json("tree")["agents"][1]
    plan = chain.json("plan", "a")
    assert (plan["agents"], plan["past_runs"]) == (4, {"a": 1, "b": 2, "c": 2})
    assert plan["cost_usd"] == pytest.approx(total["subtree"]["cost_usd"] - total["cost_usd"])
    assert plan["multiple"] == pytest.approx(total["subtree"]["cost_usd"] / total["cost_usd"])
    assert chain.json("plan", "a", "--fanout", "5")["levels"][1]["cost_usd"] == pytest.approx(25 * 2)


def test_a_plan_for_an_unknown_type_exits_1(stage):
    result = stage.run("plan", "Explor")
    assert (result.exit_code, "did you mean Explore?" in result.stderr) == (1, True)


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_passes_strict_lint_and_works_both_ways(stage, recipe):
    root = RECIPES[recipe][0]
    stage.write("CLAUDE.md", "# Shop")
    assert f"claude --agent {root}" in stage.run("init", recipe).stdout
    assert stage.run("lint", "--strict").exit_code == 0
    for options in ((), ("--as-agent",)):
        plan = stage.json("plan", root, *options)
        assert (plan["refused"], plan["cut"], len(plan["levels"])) == ({}, [], 1 if recipe == "architect" else 2)
    assert stage.run("init", recipe).stdout.startswith("Kept")


def test_init_overwrites_nothing_and_writes_no_half_set(stage):
    mine = stage.write(".claude/agents/evidence-searcher.md", "Mine.")
    assert stage.run("init", "research").exit_code == 1
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "Mine.")


def test_init_never_writes_under_the_config_folder(stage):
    stage.project = stage.home
    assert stage.run("init", "research").exit_code == 1
    assert not stage.config.exists()


@pytest.mark.parametrize("scope", ["user", "managed"])
def test_init_neither_shadows_a_type_nor_writes_one_that_is_shadowed(stage, scope):
    theirs = stage.define("claim-verifier", stage.home if scope == "user" else stage.home / "managed", file="mine")
    result = stage.run("init", "research")
    assert (result.exit_code, str(theirs) in result.stderr) == (1, True)
    assert not (stage.project / ".claude").exists()


def test_types_that_all_name_each_other_take_a_row_or_two_each(stage):
    names = [f"type-{number}" for number in range(60)]
    for name in names:
        stage.define(
            name, tools=f"Agent({', '.join(names)}, ghost)" if name == "type-7" else f"Agent({', '.join(names)})"
        )
    output = stage.run("types").stdout
    assert len(output.splitlines()) < 3 * len(names)
    assert ("and 60 that open elsewhere" in output, "ghost ∅" in output) == (True, True)
    assert len(stage.json("types")["edges"]) == 60 * 60 + 1
    assert [each["rule"] for each in stage.json("lint")["findings"]].count("cycle") == 1


def test_a_chain_longer_than_pythons_stack(stage):
    for number in range(1100):
        stage.define(f"type-{number}", tools=f"Agent(type-{number + 1})")
    assert "needs depth 1100" in stage.run("lint").stdout
