import pytest
from helpers import START, screen_text, sees

from scripts.still import press

pytestmark = pytest.mark.anyio


def edit(actor, new):
    return actor.use("Edit", file_path="pool.py", old_string="size = 1", new_string=new)


async def test_the_report_grows_live_and_leads_to_the_call(stage):
    first = edit(stage.main.spawn("worker", "Grow", "Grow it."), "size = 2")
    second = stage.main.spawn("worker", "Shrink", "Shrink it.")
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "F")
        await sees(app, "+ size = 2")
        edit(second, "[/b]\x1b]0;title\x07")
        stage.script.play(START + 60)
        await sees(app, "Grow, Shrink: at the same time")
        await sees(app, "+ [/b]")
        assert "\x1b" not in screen_text(app)
        await press(pilot, "l", "j", "enter")
        state = app.main.state
        assert (state.agent.id, state.agent.work.steps[state.open_step].tool) == (first.id, "Edit")


async def test_a_replay_shows_only_the_edits_so_far(stage):
    edit(edit(stage.main, "size = 2").wait(40), "size = 3").answer("Done.").close()
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "F")
        await sees(app, "+2 −2")
        await press(pilot, "R", *["greater_than_sign"] * 2)
        await sees(app, "pool.py  +1 −1")
        assert "size = 3" not in screen_text(app)
