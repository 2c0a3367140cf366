"""Keys that come before a screen has its widgets, or after the app was told to quit."""

import asyncio

import pytest
from helpers import sees
from textual import events
from textual.keys import key_to_character

from agenttop.tui.screens.help import HelpScreen
from scripts.still import demo_at, press, until

pytestmark = pytest.mark.anyio


def type_at_once(app, *names):
    for name in names:
        app.post_message(events.Key(name, key_to_character(name)))


@pytest.mark.parametrize("opener", [(), ("question_mark",)])
async def test_keys_after_q_do_nothing(scratch_home, opener):
    app = demo_at(scratch_home, 42)
    theme = app.theme

    async def drive(pilot):
        await press(pilot, *opener)
        type_at_once(app, "q", *["T", "j", "question_mark", "j", "s", "escape"] * 5)

    await app.run_async(headless=True, auto_pilot=drive)
    assert app.return_code == 0
    assert app.theme == theme


@pytest.mark.parametrize("names", [("q", "ctrl+p"), ("s", "q", "ctrl+c")])
async def test_a_key_that_quits_does_so_among_others(scratch_home, names):
    app = demo_at(scratch_home, 42)
    async with app.run_test() as pilot:
        await press(pilot)
        type_at_once(app, *names)
        await until(lambda: app.is_closing)
    assert app.return_code == 0


async def test_keys_wait_for_a_screen_that_is_slow_to_open(scratch_home, monkeypatch):
    async def compose_slowly(self):
        await asyncio.sleep(0.2)

    monkeypatch.setattr(HelpScreen, "on_compose", compose_slowly, raising=False)
    app = demo_at(scratch_home, 42)
    async with app.run_test() as pilot:
        await press(pilot)
        for name in ("j", "escape"):
            key = events.Key(name, key_to_character(name))
            key._set_forwarded()  # It has been past the main screen's widgets, and is on its way back to the app.
            app.post_message(key)
        app.main.action_help()  # As a click on the key bar does.
        await until(lambda: app.screen is app.main)
        await press(pilot, "question_mark", "g")
        await sees(app, "Prompt and later messages")
