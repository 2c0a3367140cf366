"""The running app, on real files and the real watcher."""

import re

import pytest
from helpers import START, screen_text, sees

from agenttop.tui.app import AgentTop
from agenttop.tui.external import editor_command
from agenttop.widgets.pages.blocks import Body, lay_out
from agenttop.widgets.paint import console_of, palette_of
from scripts.still import demo_at, press, until

pytestmark = pytest.mark.anyio
NASTY = "[/x] [bold]\x1b]0;title\x07\x9b2J\u202e &#x202e; <tag> end"


async def test_it_waits_for_the_config_folder_and_then_follows_appends(stage, events_only):
    app = AgentTop(stage.world(START + 60), stage.home / "preferences")
    async with app.run_test() as pilot:
        await sees(app, "Waiting for a Claude Code session")
        stage.script.play()
        await sees(app, "● main")
        child = stage.main.spawn("worker", "Count the orders", "Count.")
        stage.script.play()
        await sees(app, "● Count the orders")
        child.fail("API Error: 529")
        stage.script.play()
        await sees(app, "✗ Count the orders")
        stage.define("brand-new")
        await sees(app, "brand-new")
        await press(pilot, "j")
        assert "API Error: 529" in screen_text(app)


async def test_it_moves_on_to_a_newer_session(stage):
    app = stage.app()
    async with app.run_test():
        await sees(app, "Do the job.")
        stage.session("The next job.", START + 30, seed=1)[0].play()
        await sees(app, "The next job.")


@pytest.mark.parametrize(("named", "keys"), [(True, ()), (False, ("r",))])
async def test_it_only_mentions_a_newer_session_to_one_who_chose_or_is_reading(stage, named, keys):
    app = stage.app(named=named)
    async with app.run_test() as pilot:
        await press(pilot, *keys)
        stage.session("The next job.", START + 30, seed=1)[0].play()
        await sees(app, "A newer session")
        assert "Do the job." in screen_text(app)
        await press(pilot, "L")
        await sees(app, "The next job.")


async def test_the_cursor_its_place_and_the_folds_survive_updates(stage):
    first = stage.main.spawn("lead", "first", "a")
    others = [stage.main.spawn("lead", f"job {number}", "b") for number in range(25)]
    others[0].spawn("worker", "hidden", "c").fail("API Error")
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "j", "j", "space", "j", "j")

        def place():
            return next(y for y, text in enumerate(screen_text(app).split("\n")) if "● job 2 " in text)

        before = place()
        assert "▸1 ✗" in screen_text(app)
        first.spawn("worker", "newcomer", "d")
        stage.script.play()
        await until(lambda: len(app.main.agents.rows) == 28)
        await pilot.pause()
        assert (app.main.agents.agent.description, place()) == ("job 2", before)
        assert "hidden" not in screen_text(app)


async def test_only_a_very_tall_tree_opens_with_finished_branches_folded(stage):
    for number in range(20):
        lead = stage.main.spawn("lead", f"lead {number}", "a")
        child = lead.spawn("worker", f"child {number}", "b")
        if number:
            lead.collect(child.answer("Done.")).answer("Done.")
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot)
        assert len(app.main.agents.rows) == 22
        await press(pilot, "equals_sign")
        assert len(app.main.agents.rows) == 41
        await press(pilot, "minus")
        assert len(app.main.agents.rows) == 21


async def test_text_is_never_markup_or_a_control(stage):
    stage.write(".claude/agents/a.md", f'---\nname: "[/x]\\e[2J"\ndescription: "\\e]0;x\\a"\n---\n{NASTY}')
    stage.main.spawn(NASTY, NASTY, NASTY).use(NASTY, NASTY, error=True, command=NASTY).answer(NASTY)
    app = stage.app()
    async with app.run_test(size=(160, 45)) as pilot:
        for key in ("j", "p", "r", "t", "a", "enter", "k", "enter", "tab", "tab", "j", "j"):
            await press(pilot, key)
            assert "[/x] [bold]" in screen_text(app)
            assert not set(screen_text(app)) & set("\x1b\x07\x9b\u202e")


async def test_markdown_and_plain_text_lose_nothing(stage):
    app = stage.app()
    text = "A <tag> and 漢字 " * 9 + "\n\n| a | b |\n|-|-|\n| " + "x" * 90 + " | y |"
    async with app.run_test():
        console = console_of(palette_of(app.main))
        for markdown in (True, False):
            lines = lay_out(lambda _, m=markdown: [Body(text, m)], 30, console, "ansi_dark")
            shown = "".join(getattr(line, "text", line) for line in lines)
            assert (shown.count("<tag>"), shown.count("漢"), shown.count("x")) == (9, 9, 90)


async def test_the_mouse_selects_rows_and_tabs_and_presses_keys(scratch_home):
    app = demo_at(scratch_home, 80)
    async with app.run_test() as pilot:
        await press(pilot)
        await pilot.click(offset=(45, 3))
        assert app.main.agents.agent.description == "Find the checkout fault"
        await pilot.click(offset=(screen_text(app).split("\n")[15].index("result"), 15))
        await sees(app, "Cause")
        await pilot.click(offset=(screen_text(app).split("\n")[23].index("prompt"), 23))
        await sees(app, "Checkout has timed out")


async def test_copy_takes_the_whole_text(scratch_home):
    app = demo_at(scratch_home, 80)
    async with app.run_test() as pilot:
        await press(pilot, "j", "r", "y")
        assert app.clipboard.startswith("## Cause")
        assert app.clipboard.rstrip().endswith("```")


async def test_follow_goes_to_the_newest_activity(stage):
    first = stage.main.spawn("worker", "first", "a")
    stage.main.spawn("worker", "second", "b").wait(1).say("Busy.")
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "f")
        assert app.main.agents.agent.description == "second"
        first.wait(20).say("Me now.")
        stage.script.play()
        await until(lambda: app.main.agents.agent.description == "first")


async def test_a_background_spawn_is_at_work_in_the_activity_list_for_as_long_as_its_child(stage):
    child = stage.main.spawn("worker", "Count it", "Count.", background=True)
    stage.main.answer("Started.")
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "a", "enter")
        assert re.search(r"● Agent +Count it +59s", screen_text(app))
        child.wait(19).fail("API Error")
        stage.script.play()
        await until(lambda: re.search(r"✗ Agent +Count it +20s", screen_text(app)))


async def test_a_session_whose_folder_is_gone_borrows_no_types_and_no_guard(stage):
    stage.define("only-here")
    stage.run("guard", "install", "--max-agents", "7")
    stage.session("In a lost folder.", seed=2, project=stage.home / "gone")[0].play()
    app = stage.app()
    async with app.run_test() as pilot:
        await sees(app, "of 7 agents")
        await press(pilot, "s", *"folder", "enter")
        await sees(app, "gone · In a lost folder.")
        assert ("only-here" in screen_text(app), "of 7 agents" in screen_text(app)) == (False, False)


async def test_the_theme_is_remembered(stage):
    async with stage.app().run_test() as pilot:
        await press(pilot, "T")
    assert stage.app().theme == "light"


async def test_the_palette_runs_commands(stage):
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "ctrl+p", *"grouped", "enter")
        await sees(app, "Agents · by depth")


def test_a_crash_report_shows_no_transcript_text(stage, capfd):
    app = stage.app()

    def crash():
        secret = "".join(["hunter", "2"])
        raise RuntimeError(len(secret))

    async def pilot(_):
        app.call_later(crash)

    app.run(headless=True, auto_pilot=pilot)
    report = capfd.readouterr().err
    assert "RuntimeError" in report
    assert "hunter2" not in report


def test_editors_open_at_the_line():
    assert editor_command("vim", "a b.md", 4) == ["vim", "+4", "a b.md"]
    assert editor_command("code --wait", "a.md", 4) == ["code", "--wait", "--goto", "a.md:4"]
