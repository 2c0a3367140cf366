"""The view state is all that decides what the main screen shows."""

import pytest
from helpers import screen_text

from agenttop.tui.keys import KEYS
from agenttop.tui.state import changed
from agenttop.widgets.tabs import TABS
from agenttop.widgets.view_state import ViewState
from scripts.still import demo_at, press


def test_no_news_is_no_new_state():
    state = ViewState(tab="result")
    assert changed(state, {"tab": "result", "zoomed": False}) is state


@pytest.mark.parametrize("news", [{"agent_row": "b"}, {"focus": "types"}, {"tab": "result"}])
def test_a_step_closes_when_the_inspector_moves_on(news):
    state = ViewState(agent_row="a", tab="activity", open_step=3)
    assert changed(state, news).open_step is None
    assert changed(state, news | {"open_step": 3}).open_step == 3


def test_the_inspector_stays_with_the_last_pane_that_had_the_focus():
    at_types = changed(ViewState(), {"focus": "types"})
    assert changed(at_types, {"focus": "text"}).source == "types"


def test_no_key_has_two_meanings_and_every_tab_has_one():
    names = [name for key in KEYS.values() for name in key.keys.split(",")]
    assert len(names) == len(set(names))
    assert TABS.keys() <= KEYS.keys()


@pytest.mark.anyio
async def test_a_change_of_state_draws_what_the_keys_would(scratch_home):
    app = demo_at(scratch_home, 80)
    async with app.run_test() as pilot:
        await press(pilot)
        start = screen_text(app)
        await press(pilot, "d", "c", "t")
        by_keys = screen_text(app)
        for fields, expected in (
            ({"by_depth": False, "order": None, "tab": "overview"}, start),
            ({"by_depth": True, "order": "cost", "tab": "tokens"}, by_keys),
        ):
            app.main.change(**fields)
            await press(pilot)
            assert screen_text(app) == expected


@pytest.mark.anyio
async def test_the_help_takes_a_theme_chosen_while_it_was_closed(scratch_home):
    shots = []
    for number, keys in enumerate((["T", "question_mark"], ["question_mark", "escape", "T", "question_mark"])):
        app = demo_at(scratch_home / str(number), 80)
        async with app.run_test() as pilot:
            await press(pilot, *keys)
            shots.append(app.export_screenshot())
    assert shots[0] == shots[1]
