"""Rows keep their figures and columns, and `!` leaves no bad end out."""

import re

import pytest
from helpers import DAY, screen_text

from agenttop.features.profile.advice import Advice
from agenttop.features.profile.advice_rows import advice_items
from agenttop.features.profile.changes import Change
from agenttop.features.profile.savings import Saving
from scripts.still import press


def test_the_rows_of_savings_begin_in_one_column():
    change = Change(type="lead", key="cacheTtl", value="1h")
    savings = [Saving(changes=(change,), paths=("lead.md",), saves=amount) for amount in (1200, 120, 12, 1.2, 0.002)]
    rows = [item.draw("", 80).plain for item in advice_items(Advice(savings=savings), str)]
    assert len({row.index("lead:") for row in rows}) == 1


@pytest.mark.anyio
async def test_a_stopped_branch_is_visited_once(stage):
    lead = stage.main.spawn("worker", "Halted lead", "Lead.")
    lead.spawn("worker", "Halted leaf", "Dig.").interrupt()
    stage.main.collect(lead.interrupt()).answer("Stopped.")
    app = stage.app(600)
    async with app.run_test() as pilot:
        await press(pilot, "exclamation_mark")
        assert app.main.state.agent.description == "Halted lead"
        assert app.main.frame.problems == (lead.id,)


@pytest.mark.anyio
async def test_a_narrow_types_pane_gives_every_status_a_count(stage):
    workers = [stage.main.spawn("a-type-with-a-long-name", f"Job {n} " + "word " * 20, "Work.") for n in range(24)]
    for worker in workers[:12]:
        worker.hand_back("Done.")
    app = stage.app(60)
    async with app.run_test(size=(80, 24)) as pilot:
        await press(pilot)
        row = screen_text(app)
        assert re.search(r"a-\S*[ *]+\W12", row), row


@pytest.mark.anyio
async def test_an_end_on_another_day_has_its_date(stage):
    stage.main.wait(2 * DAY).answer("Done.")
    app = stage.app(3 * DAY)
    async with app.run_test(size=(160, 45)) as pilot:
        await press(pilot)
        assert re.search(r"time .* to \d{4}-\d\d-\d\d ", screen_text(app))
