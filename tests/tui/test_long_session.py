"""In a long session the dearer panes rest between updates, and must still end on the latest figures."""

import pytest
from helpers import screen_text, sees

from agenttop.text import words
from agenttop.widgets import catch_up
from scripts.still import press

pytestmark = pytest.mark.anyio


def work(actor, requests):
    for number in range(requests):
        actor.use("Bash", seconds=0, command=f"make part-{number}")


async def test_the_cost_pane_and_the_findings_catch_up_with_the_last_write(stage):
    work(stage.main, 1100)
    app = stage.app(seconds=100_000)
    async with app.run_test(size=(160, 45)) as pilot:
        await press(pilot)
        await sees(app, "shares are estimates", seconds=30)
        for _ in range(3):
            stage.main.use("Bash", error=True, command="make broken")
            stage.script.play()
            await press(pilot)
        total = words.cost(stage.read().main.subtree)
        await sees(app, f"Cost {total}", seconds=30)
        await sees(app, "failed 3 times", seconds=30)


async def test_a_resting_overview_still_follows_the_cursor_at_once(stage, monkeypatch):
    monkeypatch.setattr(catch_up, "_REST_FACTOR", 1e9)
    monkeypatch.setattr(catch_up, "_MOST_REST_SECONDS", 1000)
    work(stage.main, 250)
    stage.main.spawn("worker", "Look around", "a").say("Working.")
    app = stage.app(seconds=100_000)
    async with app.run_test(size=(160, 45)) as pilot:
        await press(pilot, "g")
        assert "under" not in screen_text(app)
        await press(pilot, "j")
        assert "under" in screen_text(app)
