"""Keys that arrive in one read do what the same keys do when they are typed apart."""

import asyncio
import re

import pytest
from helpers import screen_text
from textual import events
from textual.keys import key_to_character

from agenttop.tui import input_queue
from scripts.still import demo_at, press, until

pytestmark = pytest.mark.anyio
BURSTS = {
    "trace": "G v",
    "stop": "j j x",
    "tab": "j j a enter j enter",
    "find": "slash g a t e w a y enter",
    "find in transcripts": "slash 5 2 9 enter n a",
    "pane": "tab j j p",
    "page": "j A pagedown",
    "help": "question_mark j escape j",
    "palette": "ctrl+p g r o u p e d enter j",
    "board": "s z z backspace backspace enter j",
}


def type_at_once(app, *names):
    for name in names:
        app.post_message(events.Key(name, key_to_character(name)))


async def outcome(home, names, at_once):
    app = demo_at(home, 80)
    async with app.run_test() as pilot:
        await press(pilot)
        if at_once:
            type_at_once(app, *names)
            await press(pilot)
        else:
            await press(pilot, *names)
        state = app.main.state
        # The tip of a scrollbar is not compared: under Wine whether it is drawn varies from run to run.
        text = re.sub("[▁-▇]│", " │", screen_text(app))
        return state.agent_row, state.find.query, state.report, text


@pytest.mark.parametrize("burst", BURSTS)
async def test_a_burst_ends_as_the_same_keys_typed_apart(scratch_home, burst):
    names = BURSTS[burst].split()
    apart = await outcome(scratch_home / "a", names, at_once=False)
    assert await outcome(scratch_home / "b", names, at_once=True) == apart


@pytest.mark.parametrize(("names", "most_wait"), [("j j j", 600), ("j k j", 0.1)], ids=["held", "limit"])
async def test_endless_work_does_not_lock_the_keyboard(scratch_home, monkeypatch, names, most_wait):
    monkeypatch.setattr(input_queue, "_MOST_WAIT_SECONDS", most_wait)
    app = demo_at(scratch_home, 80)
    async with app.run_test() as pilot:
        await press(pilot)
        app.run_worker(asyncio.Event().wait())
        type_at_once(app, *names.split(), "ctrl+c")
        await until(lambda: app.is_closing)
    assert app.main.state.agent_row == app.main.agents.rows[names.count("j") - names.count("k")].id
