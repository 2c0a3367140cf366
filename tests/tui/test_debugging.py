"""Find, problems, replay, the bell and the board, in the running app."""

import pytest
from helpers import START, respond, screen_text, sees, statuses
from msgspec.structs import replace

from agenttop.config import Config
from agenttop.demo.story import write_demo
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver
from agenttop.tui.app import AgentTop
from benchmarks.load import write_tree
from scripts.still import demo_at, press, still_world, until

pytestmark = pytest.mark.anyio


def rows(app):
    return [app.main.agents.session.agents[row.id].description for row in app.main.agents.rows]


async def test_find_narrows_to_matches_and_their_ancestors_and_gives_the_folds_back(scratch_home):
    app = demo_at(scratch_home, 80)
    async with app.run_test() as pilot:
        await press(pilot, "minus", "slash", *"code-reader")
        assert rows(app) == ["main", "Find the checkout fault", "Review Friday's deploy", "Read the loyalty code"]
        await press(pilot, "escape")
        assert rows(app) == ["main", "Find the checkout fault"]


async def test_find_lands_on_a_match_inside_a_tool_result(stage):
    for name in "abc":
        stage.main.spawn("worker", name, "Work.").use("Read", "hay\n" * 500 + "a NEEDLE" * (name != "b"), file_path="f")
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "slash", *"needle", "enter")
        assert (rows(app), app.main.agents.agent.description) == (["main", "a", "c"], "a")
        assert "a NEEDLE" in screen_text(app)
        await press(pilot, "N")
        assert app.main.agents.agent.description == "c"
        assert "2 of 2" in screen_text(app)


async def test_problems_are_walked_even_inside_folds(stage):
    prompt = "A prompt that is long enough to raise no note about it. " * 3
    lead = stage.main.spawn("lead", "lead", prompt)
    lead.spawn("worker", "crashed", prompt).fail("API Error")
    lead.be_refused("ghost", "refused", prompt, "not found")
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "minus")
        for description in ("crashed", "refused", "crashed"):
            await press(pilot, "exclamation_mark")
            assert app.main.agents.agent.description == description


async def test_sorting_brings_the_costliest_branch_to_the_top(stage):
    stage.script.pending.clear()
    write_tree(stage.script, 30)
    app = stage.app(3000)
    async with app.run_test() as pilot:
        await press(pilot, "c", "j")
        session = app.main.agents.session
        assert app.main.agents.agent == max(session.children(session.main), key=lambda agent: agent.subtree.priced)


async def test_replay_shows_each_moment_as_it_was_and_ends_in_the_live_state(scratch_home):
    app = demo_at(scratch_home, 80)
    async with app.run_test() as pilot:
        await press(pilot)
        live = app.main.frame
        await press(pilot, "R")
        assert statuses(app.main.frame.session) == {"main": "running"}
        for number, keys in enumerate((["greater_than_sign"] * 4, ["full_stop"] * 3, ["less_than_sign", "comma"])):
            await press(pilot, *keys)
            at, home = app.main.frame.replay.at, scratch_home / str(number)
            script = write_demo(home, START)
            script.play(at + 0.001)
            then = TextResolver().of(
                SessionRepository(still_world(home, script.project, at)).open(str(script.transcript))
            )
            assert statuses(app.main.frame.session) == statuses(then)
            assert app.main.frame.session.main.subtree == then.main.subtree
        await press(pilot, *["greater_than_sign"] * 9)
        assert app.main.frame.replay.at_end
        assert replace(app.main.frame, replay=None, events=live.events, process=live.process) == live


async def test_playing_runs_to_the_end_and_stops(stage):
    stage.main.wait(600).answer("Done.")
    stage.main.close()
    app = stage.app(700)
    async with app.run_test() as pilot:
        await press(pilot, "R", "P")
        await until(lambda: app.main.frame.replay and app.main.frame.replay.at_end and not app.main.state.playing)
        assert app.main.frame.session.main.status == "done"


@pytest.mark.parametrize("bell", [True, False])
async def test_the_budget_a_prompt_and_a_runaway_each_ring_once(stage, bell):
    stage.script.play()
    app = AgentTop(stage.world(START, options=Config(bell=bell, budget=1.0)), stage.home)
    rings = []
    app.bell = lambda: rings.append(1)

    async def after(text):
        stage.script.play()
        await sees(app, text)
        return len(rings)

    async with app.run_test():
        assert await after("$0.00 of $1.00") == 0
        respond(stage.main, output_tokens=150_000)
        assert await after("$1.50 over $1.00") == 1 * bell
        respond(stage.main, output_tokens=150_000)
        assert await after("$3.00 over") == 1 * bell
        call = stage.main.begin("Bash", command="make")
        stage.script.register(START, "waiting", "permission prompt")
        assert await after("main needs permission") == 2 * bell
        stage.main.finish(call, "ok")
        stage.script.register(START, "busy")
        level = [stage.main]
        for _ in range(3):
            level = [parent.spawn("worker", "job", "Go.") for parent in level for _ in range(3)]
        assert await after("Runaway") == 3 * bell


async def test_the_board_puts_a_session_that_asks_first_filters_and_opens(stage):
    stage.main.begin("Bash", command="make")
    stage.script.register(START, "waiting", "permission prompt")
    newer, main = stage.session("Newer and ended.", START + 20, seed=1)
    main.answer("Done.").close()
    elsewhere, _ = stage.session("In another project.", seed=2, project=stage.home / "other")
    stage.define("only-there", stage.home / "other")
    newer.play()
    elsewhere.play()
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "s", "tab")
        assert [row.id for row in app.screen.view.rows] == [str(stage.script.transcript), str(newer.transcript)]
        await press(pilot, "tab", *"another", "enter")
        await sees(app, "only-there")
        assert app.main.frame.session.title == "In another project."
