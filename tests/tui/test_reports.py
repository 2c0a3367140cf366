import pytest
from helpers import START, screen_text, sees

from scripts.still import demo_at, press

pytestmark = pytest.mark.anyio


async def test_a_row_of_the_profile_leads_to_its_call_and_back(scratch_home):
    app = demo_at(scratch_home, 80)
    async with app.run_test() as pilot:
        await press(pilot, "dollar_sign", *"bbbb", "l", "j")
        before = screen_text(app)
        await press(pilot, "enter")
        state = app.main.state
        assert state.agent.work.steps[state.open_step].tool == "Read"
        await press(pilot, "escape")
        assert screen_text(app) == before
        await press(pilot, "escape")
        assert "Types" in screen_text(app)


async def test_the_profile_follows_the_subtree_and_the_replay(scratch_home):
    app = demo_at(scratch_home, 80)
    async with app.run_test(size=(160, 45)) as pilot:
        await press(pilot, "dollar_sign", "right_square_bracket")
        cost = app.main.state.agent.subtree.priced
        assert f"Why ${cost:.2f} · Find the checkout fault" in screen_text(app)
        await pilot.click("IcicleView", offset=(5, 0))
        await press(pilot, "R", "greater_than_sign")
        then = app.main.state.session.main.subtree.priced
        assert 0 < then < cost
        assert f"Why ${then:.2f} · by" in screen_text(app)


async def test_the_profile_grows_live_and_text_stays_text(stage):
    stage.main.answer("Ready.")
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "dollar_sign")
        stage.main.use("Bash", "x " * 40_000, command="[/b]\x1b]0;title\x07").answer("Done.")
        stage.script.play(START + 60)
        await sees(app, "most: Bash [/b]")
        assert "\x1b" not in screen_text(app)


async def test_a_waiting_parent_shows_what_its_cache_has_left(stage):
    lead = stage.main.spawn("lead", "Lead", "Lead.")
    lead.spawn("worker", "Slow", "Test.").begin("Bash", command="make")
    app = stage.app(seconds=241)
    async with app.run_test() as pilot:
        await press(pilot, "j")
        assert "1m00 left; to lose it costs $0.03" in screen_text(app)


@pytest.mark.parametrize(("keys", "late"), [("F", "at the same time"), ("slash 2 8 1 4 enter v", "Find slow queries")])
async def test_files_and_trace_follow_the_replay(scratch_home, keys, late):
    app = demo_at(scratch_home, 80)
    async with app.run_test() as pilot:
        await press(pilot, *keys.split())
        assert late in screen_text(app)
        await press(pilot, "R", "greater_than_sign")
        assert late not in screen_text(app)
        await press(pilot, "R")
        assert late in screen_text(app)
