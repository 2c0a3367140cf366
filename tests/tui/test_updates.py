"""A frame in which agents change in place keeps the rows, and must still show all that changed."""

import pytest
from helpers import screen_text, sees

from agenttop.widgets.session_diff import changed_in_place
from scripts.still import press

pytestmark = pytest.mark.anyio


async def test_a_change_in_place_is_told_from_a_change_of_shape(stage):
    child = stage.main.spawn("lead", "first", "a")
    before = stage.live()
    assert changed_in_place(before, before) == []
    child.say("Working.")
    assert "first" in [agent.description for agent in changed_in_place(before, stage.live())]
    child.spawn("worker", "second", "b")
    assert changed_in_place(before, stage.live()) is None


@pytest.mark.parametrize(("keys", "shown"), [(("j", "space"), "▸2 ✗"), (("d",), "depth 3 ✗1")])
async def test_a_row_that_stands_for_others_follows_them(stage, keys, shown):
    deep = stage.main.spawn("lead", "top", "a").spawn("lead", "middle", "b").spawn("worker", "deep", "c")
    deep.say("Working.")
    app = stage.app()
    async with app.run_test(size=(70, 30)) as pilot:
        await press(pilot, *keys)
        assert shown not in screen_text(app)
        deep.fail("API Error: 529")
        stage.script.play()
        await sees(app, shown if keys != ("d",) else f"▾ {shown}")


async def test_a_row_that_has_not_changed_is_not_painted_again(stage):
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot)
        view = app.main.agents
        before = view.render_line(0)
        view.repaint()
        assert view.render_line(0) is before
