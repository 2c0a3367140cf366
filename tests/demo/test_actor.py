import json

import pytest

from agenttop.demo.actor import HAIKU
from agenttop.demo.setup import SimulatedSetup


def rows(actor):
    return [json.loads(write.data) for write in actor.script.pending if write.path == actor.path]


def bills(actor):
    """Tokens read and written, by request."""
    usages = {row["message"]["id"]: row["message"]["usage"] for row in rows(actor) if row["type"] == "assistant"}
    return [(usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"]) for usage in usages.values()]


@pytest.mark.parametrize(
    ("is_main", "seconds", "kept"), [(False, 290, True), (False, 310, False), (True, 3500, True), (True, 3700, False)]
)
def test_a_cache_lasts_for_its_lifetime_from_its_last_use(stage, is_main, seconds, kept):
    actor = stage.main if is_main else stage.main.spawn("worker", "Wait", "Wait.")
    actor.use("Bash", seconds=200).use("Bash", seconds=seconds).answer("Done.")
    _, before, after = bills(actor)
    assert after[0] == (sum(before) if kept else 0)
    assert sum(after) > sum(before)


def test_the_first_request_is_as_large_as_the_rows_before_it(stage):
    stage.script.setups["worker"] = SimulatedSetup(tools=("Read", "Skill"), system="s" * 2000, instructions="i" * 5000)
    child = stage.main.spawn("worker", "Work", "p" * 400).answer("Done.")
    (shape,) = (row["shape"] for row in rows(child) if "shape" in row)
    shown = "".join(row["rendered"][0]["content"] for row in rows(child) if "rendered" in row)
    assert [tool["name"] for tool in shape["tools"]] == ["Read", "Skill"]
    assert sum(bills(child)[0]) == pytest.approx((len(json.dumps(shape)) + len(shown) + 400) / 4, rel=0.02)


def test_agents_on_one_model_share_their_tools_and_those_of_one_type_their_system_prompt(stage):
    one, other = (SimulatedSetup(tools=("Read",), system=letter * 2000, instructions="Be brief.") for letter in "ab")
    stage.script.setups |= {"one": one, "other": other}
    children = [stage.main.spawn(name, "Work", "Work.") for name in ("one", "other", "one")]
    children.append(stage.main.spawn("one", "Work", "Work.", HAIKU))
    read = [bills(child.answer("Done."))[0][0] for child in children]
    assert read == [0, one.tool_tokens, one.tool_tokens + 500, 0]


@pytest.mark.parametrize(("unheard", "status"), [(True, "done"), (False, "lost")])
def test_a_notification_that_is_only_for_the_record_starts_no_turn(stage, unheard, status):
    child = stage.main.spawn("worker", "Work", "Work.", background=True).hand_back("All is well.")
    stage.main.wait(5).take_report(child)
    stage.main.answer("Done.").notify(child, unheard)
    stage.main.close()
    stage.script.play()
    assert [agent["status"] for agent in stage.json("tree")["agents"]] == [status, "done"]
