"""Shape, worth and the timeline."""

import pytest
from helpers import START, named, respond

from agenttop.features.tree.timeline import Scale, timeline
from agenttop.model.shape import shapes


@pytest.fixture
def session(stage):
    """A lead runs `first`, then `quick` beside `slow`."""
    lead = stage.main.spawn("lead", "lead", "x" * 800)
    first = lead.spawn("worker", "first", "x" * 400)
    respond(first, "x" * 40, input_tokens=10, cache_creation_input_tokens=990, cache_read_input_tokens=5000)
    lead.collect(first)
    quick, slow = (lead.spawn("worker", name, "x" * 200) for name in ("quick", "slow"))
    respond(quick, "x" * 40, input_tokens=1000)
    respond(slow.wait(20), "x" * 40, input_tokens=1000)
    lead.collect(quick, slow).be_refused("ghost", "refused", "x", "not found")
    stage.main.collect(lead.answer("Done.")).answer("Done.")
    return stage.read()


def test_shape_and_worth_of_any_subtree(session):
    shaped = shapes(session, session.main)
    lead = shaped[named(session, "lead").id]
    assert (lead.width, lead.length, lead.depth) == (2, 2, 1)
    assert (lead.taken_in, lead.handed_back, lead.prompts) == (3000, 46, (308, 77))
    assert (shaped["main"].width, shaped["main"].length, shaped["main"].depth) == (3, 2, 2)


@pytest.mark.parametrize("expired", [True, False])
def test_a_cache_that_is_written_again_is_nothing_taken_in(stage, expired):
    child = stage.main.spawn("worker", "child", "Work.")
    respond(child, cache_creation_input_tokens=9000, cache_read_input_tokens=1000)
    again = 9000 * expired
    respond(child, cache_creation_input_tokens=500 + again, cache_read_input_tokens=10_000 - again)
    assert stage.agents()["main"]["shape"]["tokens_taken_in"] == 9500


def test_tree_prints_one_subtree(stage, session):
    agents = stage.json("tree", "--agent", named(session, "lead").id[:6])["agents"]
    assert (agents[0]["description"], agents[0]["shape"]["width"], agents[1]["shape"]) == ("lead", 2, None)
    assert stage.run("tree", "--agent", "nobody").exit_code == 1


def test_the_timeline_tells_work_from_waiting_and_finds_the_deciding_chain(session):
    line = timeline(session)
    assert {session.agents[key].description for key in line.critical} == {"main", "lead", "first", "slow"}
    assert [(start - START, round(end - start, 2)) for start, end in line.working["main"]][:1] == [(0, 1)]
    assert sum(end - start for start, end in line.working["main"]) == pytest.approx(2)


def test_a_long_idle_gap_takes_one_column():
    scale = Scale([(0, 10), (5000, 5030)], 5030, 41)
    assert (scale.gap_columns, scale.cells(0, 10), scale.cells(5000, 5030)) == ({10}, range(10), range(11, 41))
