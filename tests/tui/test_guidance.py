"""The screen leads to what went wrong, and offers only the keys and marks that apply."""

import pytest
from helpers import START, screen_text, sees

from agenttop.tui.app import AgentTop
from scripts.still import press, until

pytestmark = pytest.mark.anyio


def finish_over_a_failure(stage):
    lead = stage.main.spawn("lead", "Lead", "Lead.")
    middle = lead.spawn("lead", "Middle", "Go on.")
    middle.collect(middle.spawn("worker", "Crash", "Work.").fail("API Error: 529"))
    lead.collect(middle.answer("Fine."))
    stage.main.collect(lead.answer("Fine."))
    stage.main.collect(stage.main.spawn("worker", "Clean", "Work.").answer("Fine.")).answer("Fine.").close()


def row_of(app, task):
    return next(row for row in screen_text(app).splitlines() if f"✓ {task}" in row).partition(f"✓ {task}")[2]


async def test_a_finished_agent_shows_a_failure_at_any_depth_below_it(stage):
    finish_over_a_failure(stage)
    app = stage.app(600)
    async with app.run_test(size=(120, 30)) as pilot:
        await press(pilot)
        assert "↳✗1" in row_of(app, "Lead")
        assert "↳" not in row_of(app, "Clean")
        await press(pilot, "j", "space")
        assert "▸2 ✗" in row_of(app, "Lead")


@pytest.mark.parametrize("before", [(), ("z",), ("w",), ("enter",), ("dollar_sign",)])
async def test_the_problem_key_goes_from_agents_to_lint_errors_and_round(stage, before):
    finish_over_a_failure(stage)
    stage.define("lead", tools="Agent(worker)")
    stage.define("worker", tools="Read")
    stage.write(".claude/agents/draft.md", "---\nname: draft\n---\n")
    app = stage.app(600)
    async with app.run_test() as pilot:
        await press(pilot, *before)
        await press(pilot, *["exclamation_mark"] * (len(app.main.frame.problems) + 1))
        assert app.main.state.focus == "types"
        assert app.main.types.size.height
        assert app.main.state.inspected_type.label == "draft.md"
        await press(pilot, "exclamation_mark")
        assert app.main.state.focus == "agents"
        assert app.main.state.agent.description == "Crash"


async def test_with_no_session_the_types_have_the_focus_until_one_begins(stage):
    app = AgentTop(stage.world(START + 60), stage.home / "preferences")
    async with app.run_test() as pilot:
        await press(pilot)
        assert app.main.state.focus == "types"
        stage.script.play()
        await until(lambda: app.main.state.session and app.main.state.focus == "agents")


async def test_lint_errors_are_visited_with_no_session(stage):
    stage.write(".claude/agents/draft.md", "---\nname: draft\n---\n")
    app = AgentTop(stage.world(START), stage.home / "preferences")
    async with app.run_test() as pilot:
        await press(pilot, "exclamation_mark")
        assert app.main.state.inspected_type.label == "draft.md"


async def test_the_help_opens_on_the_pane_and_the_marks_in_view(stage):
    finish_over_a_failure(stage)
    app = stage.app(600)
    async with app.run_test() as pilot:
        await press(pilot, "question_mark")
        await sees(app, "Keys in the agents")
        text = screen_text(app)
        assert "ended on an API error" in text
        assert "how agents below it ended" in text
        assert "needs your permission" not in text
        assert "Copy the agent's id" not in text
        await press(pilot, "question_mark")
        await sees(app, "Copy the agent's id")
        await press(pilot, "question_mark", "tab", "question_mark")
        await sees(app, "Keys in the types")


async def test_the_replay_keys_exist_only_in_a_replay(stage):
    finish_over_a_failure(stage)
    app = stage.app(600)

    def palette():
        return [command.title for command in app.get_system_commands(app.main)]

    async with app.run_test() as pilot:
        await press(pilot, "P", "comma", "full_stop", "less_than_sign", "greater_than_sign")
        assert app.main.state.replay_at is None
        assert not app.main.state.playing
        assert "Replay: Play or pause" not in palette()
        await press(pilot, "R")
        assert "Replay: Play or pause" in palette()
        await press(pilot, "question_mark")
        await sees(app, "Play or pause")
