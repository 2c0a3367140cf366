"""Panes take the room that their content needs, and hold still."""

import pytest
from helpers import DAY, START, screen_text, sees
from layout_stories import LONG_TASK, delegate, work_alone

from scripts.still import press, until

pytestmark = pytest.mark.anyio

USUAL = (80, 24)
LARGE = (160, 45)


async def test_a_small_tree_leaves_its_room_to_the_inspector(stage):
    delegate(stage, 2)
    app = stage.app()
    async with app.run_test(size=LARGE) as pilot:
        await press(pilot)
        assert len(app.main.agents.rows) <= app.main.agents.size.height <= 4
        assert app.main.inspector.text.max_scroll_y == 0


async def test_a_nearly_empty_types_pane_gives_way_to_a_task(stage):
    delegate(stage, 2)
    app = stage.app()
    async with app.run_test(size=USUAL) as pilot:
        await press(pilot)
        assert LONG_TASK in screen_text(app)
        assert app.main.types.region.y == app.main.agents.region.y


async def test_the_panes_seldom_move_as_rows_arrive_and_never_for_a_fold(stage):
    lead = stage.main.spawn("lead", "Lead", "Lead.")
    app = stage.app(seconds=600)
    async with app.run_test(size=LARGE) as pilot:
        heights = []
        for rows in range(3, 11):
            lead.spawn("worker", f"Job {rows}", f"Do job {rows}.").say("Working.")
            stage.script.play(START + 600)
            await until(lambda rows=rows: len(app.main.agents.rows) == rows)
            await press(pilot)
            heights.append(app.main.agents.size.height)
        assert heights == [4, 4, 8, 8, 8, 8, 16, 16]
        await press(pilot, "minus")
        assert (len(app.main.agents.rows), app.main.agents.size.height) == (2, 16)


@pytest.mark.parametrize("size", [USUAL, LARGE, (60, 40)])
async def test_with_no_subagent_the_free_room_shows_activity_and_cost(stage, size):
    work_alone(stage)
    app = stage.app()
    async with app.run_test(size=size) as pilot:
        await press(pilot)
        await sees(app, "pytest -q")
        await sees(app, "shares are estimates")
        await press(pilot, "p")
        assert "shares are estimates" not in screen_text(app)


async def test_the_cost_pane_leads_to_a_call_and_yields_to_the_first_subagent(stage):
    work_alone(stage)
    app = stage.app()
    async with app.run_test(size=USUAL) as pilot:
        await press(pilot, "shift+tab")
        cost = app.focused
        assert cost.id == "cost"
        await press(pilot, "enter", "j", "enter", "j", "enter")
        assert app.main.state.zoomed
        await press(pilot, "escape", "escape", "escape", "o", "shift+tab")
        assert app.focused is cost
        delegate(stage, 1)
        stage.script.play()
        await until(lambda: app.focused is app.main.agents)
        await press(pilot)
        assert "shares are estimates" not in screen_text(app)


async def test_a_session_that_has_ended_keeps_no_room_for_more_rows(stage):
    delegate(stage, 4)
    app = stage.app(seconds=DAY)
    async with app.run_test(size=USUAL) as pilot:
        await press(pilot)
        assert app.main.agents.size.height == len(app.main.agents.rows) == 5
