import os
import re

import pytest
from helpers import START, screen_text, sees

from scripts.still import press, until

pytestmark = pytest.mark.anyio


@pytest.fixture
def run(stage):
    lead = stage.main.spawn("lead", "Lead", "Lead the work, and say what the pool's size is, with the place. " * 2)
    lead.use("Grep", "pool: 20", pattern="size").use("Bash", "No such file", error=True, command="cat pool.yml")
    child = lead.spawn("worker", "Count", "Count the connections that are open now, and give the figure alone.")
    child.use("WebFetch", "The pool is full.", url="http://db/status").answer("Twenty.")
    stage.main.collect(lead.collect(child).answer("Twenty.")).answer("Twenty.")
    return stage


def shown_step(app):
    state = app.main.state
    return state.agent.description, None if state.open_step is None else state.agent.work.steps[state.open_step].tool


async def test_steps_turn_while_one_is_open(run):
    app = run.app()
    async with app.run_test() as pilot:
        await press(pilot, "j", "a", "enter", "g", "j", "enter", "right_square_bracket")
        assert shown_step(app) == ("Lead", "Bash")
        assert "3/5 Lead" in screen_text(app)
        await press(pilot, "left", "escape")
        assert app.main.inspector.activity.step.tool == "Grep"


async def test_enter_on_a_spawn_goes_to_the_child_and_escape_comes_back(run):
    app = run.app()
    async with app.run_test() as pilot:
        await press(pilot, "j", "a", "enter", "k", "enter")
        assert shown_step(app) == ("Count", None)
        await press(pilot, "escape")
        assert (shown_step(app), app.main.inspector.activity.step.tool) == (("Lead", None), "Agent")
        await press(pilot, "right")
        assert shown_step(app) == ("Lead", "Agent")


async def test_the_whole_transcript_is_one_text_and_goes_to_the_pager(run, monkeypatch):
    paged = []
    monkeypatch.setattr("agenttop.tui.external.page", lambda app, text: paged.append(text))
    app = run.app()
    async with app.run_test(size=(80, 60)) as pilot:
        await press(pilot, "j", "A", "e")
        assert all(part in text for part in ("pool: 20", "No such file") for text in (screen_text(app), *paged))
        assert len(paged) == 1


async def test_the_walk_of_problems_visits_failed_calls_and_goes_round(run):
    run.main.wait(1).hear("Again.")
    run.main.collect(
        run.main.spawn("worker", "Crash", "Count them again, now that the load has gone down. " * 2).fail(
            "API Error: 529"
        )
    )
    app = run.app()
    async with app.run_test() as pilot:
        stops = []
        for _ in range(3):
            await press(pilot, "exclamation_mark")
            stops.append(shown_step(app))
        assert stops == [("Crash", None), ("Lead", "Bash"), ("Crash", None)]


async def test_a_search_matches_tool_names_and_lists_matches_by_time(run):
    app = run.app()
    async with app.run_test() as pilot:
        await press(pilot, "slash", *"webfetch", "enter")
        await press(pilot, "n")
        assert shown_step(app) == ("Count", "WebFetch")
        await press(pilot, "escape", "slash", *"pool", "enter", "m")
        assert re.findall(r"\d\d:\d\d:\d\d (\w+) +(\w+)", screen_text(app)) == [
            *(("Lead", "prompt"), ("Lead", "Grep"), ("Lead", "Bash"), ("Count", "WebFetch"))
        ]
        await press(pilot, "G", "enter")
        assert shown_step(app) == ("Count", "WebFetch")


@pytest.mark.parametrize("width", [50, 70, 80, 120, 160])
async def test_a_running_row_says_what_it_does_and_columns_stay(stage, width):
    stage.main.say("Starting.")
    stage.script.play()
    lead = stage.main.wait(40).spawn("lead", "Lead", "Lead.")
    child = lead.spawn("worker", "Test the payments and then the refunds, with a long name", "Test.")
    child.wait(START + 45 - child.now).begin("Bash", command="sh test.sh all")
    later, stage.script.pending = stage.script.pending, []
    app = stage.app(60)
    async with app.run_test(size=(width, 24)) as pilot:
        await press(pilot)
        heads = app.main.agents.heads()
        stage.script.pending = later
        stage.script.play()
        await until(lambda: re.search(r"● Test the.* Bash.* 14s", screen_text(app)))
        await press(pilot)
        assert re.search(r"● Test the.* Bash.* 14s", screen_text(app))
        assert app.main.agents.heads() == heads


async def test_types_hide_and_ids_are_copied(run):
    app = run.app()
    async with app.run_test() as pilot:
        await press(pilot, "z", "j", "i")
        assert "Types" not in screen_text(app)
        assert app.clipboard == app.main.state.agent.id
        await press(pilot, "I")
        assert app.clipboard.endswith(f"{';' if os.name == 'nt' else '&&'} claude --resume {run.script.session}")


async def test_a_wide_window_has_a_feed_that_follows_and_leads_to_the_step(run):
    app = run.app()
    async with app.run_test(size=(160, 45)) as pilot:
        await press(pilot)
        run.main.wait(1).hear("More.")
        run.main.begin("Bash", command="[/b] make")
        run.script.play()
        await sees(app, "● Bash    [/b] make")
        await press(pilot, "shift+tab", "enter")
        assert shown_step(app) == ("main", "Bash")
