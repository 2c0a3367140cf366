"""Keys and clicks in any order, and several at once. MASH_SEEDS=200 makes a long run of it."""

import asyncio
import os
import random

import pytest
from helpers import screen_text, sees
from rich.style import Style
from textual import events
from textual.command import CommandList
from textual.geometry import Size
from textual.keys import key_to_character

from agenttop.tui.keys import KEYS
from scripts.still import demo_at, press, until

pytestmark = pytest.mark.anyio
SCREENS = {"main": (), "find": ("slash",), "help": ("question_mark",), "sessions": ("s",), "palette": ("ctrl+p",)}
EVERY_KEY = [name for key in KEYS.values() for name in key.keys.split(",")] + ["backspace", "x"]
LIKELY_KEYS = ["enter", "escape", "tab", "y", "L", "a", "j"]  # They close, open and raise toasts.
SIZES = [(80, 24), (50, 15), (120, 40), (20, 6), (1, 1)]


def key(name):
    return [events.Key(name, key_to_character(name))]


def mouse(kind, x, y):
    return kind(None, x, y, 0, 0, 1, False, False, False, x, y)


def click(x, y):
    return [mouse(events.MouseDown, x, y), mouse(events.MouseUp, x, y)]


def resize(*size):
    return [events.Resize(Size(*size), Size(*size))]


def at_once(app, *inputs):
    """As the terminal's driver does with one read."""
    for each in inputs:
        for event in each:
            app.post_message(event)


def hint(app, label):
    *above, keys = screen_text(app).split("\n")
    return keys.index(label), len(above)


def any_input(dice, width, height):
    """Returns a maker, since an event can be posted only once."""
    x, y = dice.randrange(width), dice.choice([dice.randrange(height), height - 1, max(0, height - 4)])
    name, size = dice.choice(dice.choice([EVERY_KEY, EVERY_KEY, LIKELY_KEYS])), dice.choice(SIZES)
    kind = dice.choice([events.MouseScrollDown, events.MouseScrollUp, events.MouseMove, events.MouseDown])
    makers = [lambda: key(name), lambda: click(x, y), lambda: [mouse(kind, x, y)], lambda: resize(*size)]
    return dice.choices(makers, [24, 12, 4, 1])[0]


@pytest.mark.parametrize("seed", range(int(os.environ.get("MASH_SEEDS", 2))))
@pytest.mark.parametrize("screen", SCREENS)
async def test_no_input_crashes_or_wedges_it(scratch_home, screen, seed):
    dice = random.Random(f"{screen} {seed}")
    app = demo_at(scratch_home, dice.choice([-1000, 24, 42, 80]))
    app.action_quit = lambda: None
    async with app.run_test(notifications=True) as pilot:
        if seed % 2:  # Else the first keys come before the first frame.
            await press(pilot)
        for _ in range(25):
            if app.screen is app.main and dice.random() < 0.5:
                at_once(app, *map(key, SCREENS[screen]))
                await asyncio.sleep(dice.choice([0, 0.03]))
            for _ in range(dice.choice([1, 2, 6])):
                make = any_input(dice, *app.size)
                at_once(app, *(make() for _ in range(dice.choice([1, 1, 2, 3]))))
            await asyncio.sleep(dice.choice([0, 0.01, 0.04]))
        at_once(app, resize(80, 24))
        await press(pilot)
        while app.screen is not app.main:
            depth = len(app.screen_stack)
            await pilot.press("escape")
            await until(lambda depth=depth: len(app.screen_stack) < depth)
        if app.main.state.focus == "find":  # Elsewhere, escape can lead back to the board.
            await press(pilot, "escape")
        await press(pilot, "question_mark", "question_mark", "g")
        await sees(app, "Prompt and later messages")


async def test_two_enters_open_one_session(scratch_home):
    app = demo_at(scratch_home, 42)
    async with app.run_test() as pilot:
        await press(pilot, "s")
        at_once(app, key("enter"), key("enter"))
        await press(pilot)
        assert app.screen_stack == [app.main]


async def test_a_click_on_a_command_that_has_just_gone(scratch_home):
    app = demo_at(scratch_home, 42)
    async with app.run_test() as pilot:
        await press(pilot, "ctrl+p")
        stale = mouse(events.Click, 5, 5)
        stale.style = Style.from_meta({"option": 999})
        app.screen.query_one(CommandList).post_message(stale)
        await press(pilot, *"grouped", "enter")
        await until(lambda: app.main.state.by_depth)


async def test_two_enters_in_the_palette_run_one_command(scratch_home):
    app = demo_at(scratch_home, 42)
    async with app.run_test() as pilot:
        await press(pilot, "ctrl+p", *"grouped")
        at_once(app, key("enter"), key("enter"), key("enter"))
        await until(lambda: app.screen is app.main)
        await press(pilot)
        assert app.main.state.zoomed  # The later enters were for the main screen.
        await press(pilot, "escape")
        assert "Agents · by depth" in screen_text(app)


async def test_a_page_key_in_a_palette_that_is_still_opening(scratch_home):
    app = demo_at(scratch_home, 42)
    async with app.run_test() as pilot:
        await press(pilot)
        at_once(app, key("ctrl+p"))
        for _ in range(100):
            at_once(app, key("pageup"))
            await asyncio.sleep(0.001)
        await press(pilot, "escape")
        assert app.screen is app.main


async def test_the_palette_opens_while_the_last_one_is_closing(scratch_home):
    app = demo_at(scratch_home, 42)
    async with app.run_test() as pilot:
        await press(pilot, "ctrl+p")
        app.screen.dismiss()
        app.action_command_palette()
        await press(pilot, *"grouped", "enter")
        await sees(app, "Agents · by depth")


async def test_two_clicks_open_the_help_once_and_close_it_once(scratch_home):
    app = demo_at(scratch_home, 42)
    async with app.run_test() as pilot:
        await press(pilot)
        for label, depth in (("help", 2), ("back", 1)):
            at_once(app, click(*hint(app, label)), click(*hint(app, label)))
            await press(pilot)
            assert len(app.screen_stack) == depth


async def test_clicks_on_a_toast_that_is_going(scratch_home):
    app = demo_at(scratch_home, 42)
    async with app.run_test(notifications=True) as pilot:
        await press(pilot, "L")
        await sees(app, "No newer session")
        x, y, *_ = app.screen.query_one("Toast").content_region
        for _ in range(40):
            at_once(app, click(x, y))
            await asyncio.sleep(0)
        await until(lambda: "No newer session" not in screen_text(app))


async def test_a_burst_of_sizes_settles_on_the_last(scratch_home):
    app = demo_at(scratch_home, 80)
    async with app.run_test() as pilot:
        await press(pilot)
        for size in ((70, 20), (80, 24)):
            at_once(app.main, resize(*size))
            app.main.call_later(lambda: None)
        await press(pilot)
        assert app.main.outer_size == (80, 24)
