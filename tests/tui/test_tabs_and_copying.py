"""The tab line names the real keys, and `y` refuses what a terminal would drop."""

import re

import pytest
from helpers import screen_text, sees

from scripts.still import demo_at, press

pytestmark = pytest.mark.anyio


async def test_each_letter_in_the_tab_line_opens_its_tab(scratch_home):
    app = demo_at(scratch_home, 80)
    async with app.run_test(size=(60, 40)) as pilot:
        await press(pilot, "j")
        letters = re.search(r"overview  (\w)  (\w)  (\w)  (\w) ", screen_text(app)).groups()
        for letter, tab in zip(letters, ("prompt", "result", "activity", "tokens"), strict=True):
            await press(pilot, letter)
            assert app.main.state.tab == tab


async def test_a_text_over_the_limit_is_not_copied(stage):
    for _ in range(20):
        stage.main.use("Bash", ("審査" * 20 + "\n") * 350, command="make")
    app = stage.app(600)
    async with app.run_test(notifications=True) as pilot:
        await press(pilot, "A", "y")
        await sees(app, "Nothing was copied")
        assert app.clipboard == ""
