import re
import shutil
import time

import pytest
from helpers import START, screen_text, sees
from msgspec.structs import replace

from agenttop.control.state.limits import keep, uses_in
from agenttop.features.board.builder import BoardBuilder
from agenttop.features.limits.watcher import LimitWatcher
from agenttop.features.limits.weight import weight_for
from agenttop.features.limits.wording import limits_line
from agenttop.model.outlook import LimitOutlook
from agenttop.sessions.repository import SessionRepository
from agenttop.tui.app import AgentTop
from scripts.still import until

RESET = START + 4 * 3600


def hear(stage, at, percent, dollars, week=5, session="one", reset=RESET):
    given = {
        "five_hour": {"used_percentage": percent, "resets_at": reset},
        "seven_day": {"used_percentage": week, "resets_at": RESET + 200_000},
    }
    keep(stage.world().state, str(stage.config), uses_in(given, at), at, session, dollars)


def fill(stage, steps=40, jumps=(), start=10, sessions=1, reset=RESET):
    """Spend ten cents every 15 seconds, at eight points a dollar. Return the time of the last step."""
    costs = [3.0] * sessions
    for step in range(steps):
        costs[step % sessions] += 0.1
        percent = int(start + 0.8 * step + sum(points for at, points in jumps if step >= at))
        hear(stage, START + 15 * step, percent, costs[step % sessions], session=f"s{step % sessions}", reset=reset)
    return START + 15 * (steps - 1)


def shown(stage, now, width=80):
    outlook = LimitWatcher(stage.world(now)).outlook(stage.read(now), now)
    return limits_line(outlook.gauges, stage.world().zone, width).plain.strip()


@pytest.mark.parametrize("sessions", [1, 3])
@pytest.mark.parametrize("jumps", [(), [(20, 25)], [(7, 3), (18, 12), (31, 6)], [(20, -15)]])
def test_the_weight_is_within_a_tenth_whatever_happens_elsewhere(stage, jumps, sessions):
    fill(stage, jumps=jumps, sessions=sessions)
    assert weight_for(stage.world(), []) == pytest.approx(8, rel=0.1)


def test_a_small_jump_between_readings_that_are_far_apart_is_not_taken_for_spend(stage):
    for step, percent in enumerate([10, 15, 22, 27, 32]):
        hear(stage, START + 60 * step, percent, 1 + step / 2)
    assert weight_for(stage.world(), []) == pytest.approx(10, rel=0.02)


def test_nothing_is_estimated_from_a_few_readings(stage):
    stage.main.say("Working.")
    now = fill(stage, steps=10)
    assert shown(stage, now).startswith("5h limit 17% · resets")


def test_the_time_left_goes_by_the_spend_and_not_by_a_jump(stage):
    now = fill(stage, jumps=[(35, 30)])
    assert "5h limit 71%" in shown(stage, now)
    assert any(f"full in ~{minutes}m" in shown(stage, now) for minutes in (9, 10))
    assert "71% as of 20m ago" in shown(stage, now + 1200)
    assert "full in" not in shown(stage, now + 1200)


def test_a_reset_that_comes_first_leaves_no_forecast(stage):
    now = fill(stage, reset=START + 900)
    assert "full in" not in shown(stage, now)


def test_the_week_shows_only_when_it_is_nearer(stage):
    hear(stage, START, 30, 1, week=20)
    assert "7d" not in shown(stage, START + 1)
    hear(stage, START + 2, 30, 1, week=93)
    assert "5h limit 30%" in shown(stage, START + 3)
    assert "7d limit 93% · resets" in shown(stage, START + 3)


def test_a_session_on_an_api_key_has_none_of_this(stage):
    now = fill(stage)
    session = replace(stage.read(now), on_api_key=True)
    assert LimitWatcher(stage.world(now)).outlook(session, now) == LimitOutlook()
    assert weight_for(stage.world(), [session]) is None


@pytest.mark.anyio
async def test_the_header_and_the_overview_give_points(stage):
    stage.main.answer("Done.")
    fill(stage)
    async with (app := stage.app(600)).run_test(size=(80, 24)):
        await sees(app, "pts of 5h")
        header = screen_text(app).splitlines()[1]
        assert header.startswith(" 5h limit 41% · this session ~")
        assert "full in ~" in header
        assert "resets" in header


def worked_lately(stage):
    """Act out a run and its readings in the window that is open by the real clock, which commands go by."""
    now = time.time()
    script, main = stage.session("Mend the till.", now - 900, seed=4)
    stage.define("digger")
    child = main.spawn("digger", "Dig deep", "Dig through the till's code.")
    child.use("Read", output="x" * 40_000, file_path="till.py").answer("Dug.")
    main.collect(child).answer("Mended.")
    script.play()
    stage.main.answer("This was long before the window.")
    stage.script.play()
    for step in range(30):
        hear(stage, now - 600 + step, 20 + step, step / 8, reset=int(now) + 3600)
    return script


def test_the_window_is_profiled_by_session_branch_and_type(stage):
    script = worked_lately(stage)
    report = stage.run("profile", "--since", "window").stdout
    assert "5h limit 49% as of 9m ago" in report
    assert "pts used elsewhere" in report
    assert re.search(r"Mend the till\..* ~[\d.]+ pts", report)
    assert re.search(r"Dig deep.* ~[\d.]+ pts", report)
    assert re.search(r"digger .* ~[\d.]+ pts", stage.run("profile", "--since", "window", "--by", "type").stdout)
    document = stage.json("profile", "--since", "window")
    assert document["points_per_usd"] == pytest.approx(8)
    branches = document["window"]["branches"]
    assert {(each["session"], each["type"]) for each in branches} == {
        (script.session, "main"),
        (script.session, "digger"),
    }
    assert sum(each["cost_usd"] for each in branches) == pytest.approx(document["cost_usd"])


def test_a_plan_has_points_only_with_readings(stage):
    worked_lately(stage)
    assert re.search(r"in all .*\$[\d.]+ +~[\d.]+ pts", stage.run("plan", "digger").stdout)
    shutil.rmtree(stage.world().state)
    assert " pts" not in stage.run("plan", "digger").stdout + stage.run("profile").stdout
    refusal = stage.run("profile", "--since", "window")
    assert refusal.exit_code == 1
    assert "no reading" in refusal.stderr


def test_a_failure_on_a_limit_keeps_its_reset_where_text_is_left_out(stage):
    child = stage.main.spawn("digger", "Dig", "Dig through the till's code.")
    child.fail("You've hit your weekly limit · resets Mar 4, 9pm (Europe/Oslo)")
    stage.script.play()
    assert "a usage limit, which resets Mar 4, 9pm (Europe/Oslo)" in stage.run("export").stdout


@pytest.mark.anyio
async def test_the_row_of_an_agent_that_failed_on_a_limit_keeps_the_reset_at_80_columns(stage):
    child = stage.main.spawn("digger", "Dig through all of the till's code for faults", "Dig.")
    child.fail("You've hit your 5-hour limit · resets 11:45pm (Europe/Oslo)")
    async with (app := stage.app()).run_test(size=(80, 24)):
        await sees(app, "limit resets 11:45pm")


def bill_to_a_key(script):
    with script.transcript.open("a") as transcript:
        transcript.write('{"type":"api-request-route","provider":"firstParty","credential":"key"}\n')


def test_the_board_gives_a_session_on_an_api_key_no_share_of_the_limit(stage):
    on_plan = worked_lately(stage)
    on_key, main = stage.session("Count the stock.", time.time() - 800, seed=5)
    main.answer("Counted.")
    on_key.play()
    bill_to_a_key(on_key)

    def board():
        repository = SessionRepository(stage.world(time.time()))
        return BoardBuilder(repository).board([repository.open(str(each.transcript)) for each in (on_plan, on_key)])

    assert sorted(row.shares[0] for row in board().rows) == [0, 1]
    bill_to_a_key(on_plan)
    assert board().windows == ()


@pytest.mark.anyio
@pytest.mark.parametrize("on_board", [False, True])
async def test_a_limit_that_will_soon_be_full_is_told_once(stage, on_board):
    stage.main.say("Working.")
    stage.script.play()
    now = fill(stage)
    app = AgentTop(stage.world(now), stage.home, None if on_board else str(stage.script.transcript), on_board)
    written = []
    app.write_to_terminal = written.append
    async with app.run_test():
        await sees(app, "5h limit 41%")
        assert not any("limit" in text for text in written)
        hear(stage, now, 80, 7.0, session="s0")
        await until(lambda: any("The 5h limit is at 80%, and full in ~" in text for text in written))
        hear(stage, now, 81, 7.1, session="s0")
        await sees(app, "5h limit 81%")
    assert len([text for text in written if text.startswith("\x1b]9;") and "limit" in text]) == 1
