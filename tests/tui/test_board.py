"""The board and the banner about other sessions, in the running app."""

import re
import shutil

import pytest
from helpers import DAY, IS_WINE, START, respond, screen_text, sees

from agenttop.control.state.limits import keep, uses_in
from agenttop.features.board.builder import BoardBuilder
from agenttop.features.board.session_index import SessionIndex
from agenttop.features.board.totals import totals_line
from agenttop.sessions.all_sessions import read_all_sessions
from agenttop.sessions.repository import SessionRepository
from agenttop.tui.app import AgentTop
from scripts.still import press, until

pytestmark = pytest.mark.anyio
NOW = START + 300


def register(stage, script, status, waiting_for=None, **more):
    entry = {"pid": 7, "sessionId": script.session, "cwd": str(script.project), "status": status}
    entry |= {"waitingFor": waiting_for, "statusUpdatedAt": (NOW - 240) * 1000, **more}
    stage.write(f"sessions/{script.session}.json", entry, stage.config)


def at_work(stage, title, seed, project="billing", **more):
    script, main = stage.session(title, START + seed, seed, stage.home / project)
    worker = main.spawn("worker", "Clean up", "Remove what the build left behind, and say what that was.")
    worker.begin("Bash", command="rm -r out")
    script.play()
    register(stage, script, "busy", **more)
    return script, worker


def ended(stage, title, seed, start, dollars):
    script, main = stage.session(title, start, seed)
    respond(main, model="claude-haiku-4-5", output_tokens=int(dollars * 200_000))
    main.close()
    script.play()
    return script


def board_app(stage, **changes):
    return AgentTop(stage.world(NOW, **changes), stage.home / "preferences", on_board=True)


def row_of(app, text):
    return next(line for line in screen_text(app).splitlines() if text in line)


async def test_a_session_that_asks_goes_to_the_top_and_the_cursor_keeps_its_row(stage, monkeypatch):
    # Events alone, but for Wine, which holds some back until the next one.
    for name in ("_TICK", "_LONGEST_UNSCANNED"):
        monkeypatch.setattr(f"agenttop.features.board.monitor.{name}", 0.2 if IS_WINE else 1000)
    older, _ = at_work(stage, "Move the invoices", 1, tmux="0:@2.%14")
    newer, worker = at_work(stage, "Add retries", 2, "shop")
    for seed in range(10, 50):
        ended(stage, "Old", seed, START - DAY, 0.1)
    async with (app := board_app(stage)).run_test(size=(120, 24)) as pilot:
        await sees(app, "42 of 42")
        await pilot.pause()
        assert app.board.view.cursor == str(newer.transcript)
        register(stage, older, "waiting", "permission prompt", tmux="0:@2.%14")
        await sees(app, "1 asking · 1 working")
        assert re.search(
            r"\? billing +Move the invoices +asks: Bash rm -r out +4m +●1 +\$0\.\d+ +%14", row_of(app, "Move")
        )
        assert (app.board.view.index, app.board.view.cursor) == (1, str(newer.transcript))
        worker.fail("API Error: 529").script.play()
        await sees(app, "Add retries ✗1")
        at_work(stage, "Just begun", 3, "new")
        await sees(app, "Just begun")
        shutil.rmtree(older.transcript.parent)
        await until(lambda: "Move the" not in screen_text(app))


async def test_a_process_that_dies_is_noticed_with_no_event(stage, monkeypatch):
    monkeypatch.setattr("agenttop.features.board.monitor._TICK", 0.05)
    at_work(stage, "Move the invoices", 1)
    alive = [True]
    async with (app := board_app(stage, probe=lambda _: alive[0])).run_test():
        await sees(app, "1 working")
        alive[0] = False
        await sees(app, "† lost")


async def test_enter_opens_and_escape_comes_back_once_nothing_else_is_left_to_undo(stage):
    at_work(stage, "Move the invoices", 1)
    at_work(stage, "Add retries", 2)
    async with (app := board_app(stage)).run_test(size=(50, 15)) as pilot:
        await sees(app, "2 of 2")
        assert "^c quit" in screen_text(app)
        await pilot.press("down", "enter")
        await sees(app, "Clean up")
        assert app.main.frame.session.title == "Move the invoices"
        await press(pilot, "p", "escape")
        assert app.screen is app.main
        await press(pilot, "escape")
        assert (app.screen, app.board.view.index) == (app.board, 1)
        await press(pilot, "up", "enter")
        assert (app.screen, app.main.frame.session.title) == (app.main, "Add retries")


@pytest.mark.parametrize("keys", [["ctrl+c"], ["q", "escape", "escape"]])
async def test_ways_to_quit(stage, keys):
    async with (app := board_app(stage)).run_test() as pilot:
        await sees(app, "No session here.")
        for key in keys:
            assert app.return_code is None
            await pilot.press(key)
        await until(lambda: app.return_code == 0)


async def test_the_header_counts_a_response_once_and_shares_out_a_window(stage):
    today = ended(stage, "Today", 1, START - 3600, 3)
    ended(stage, "This morning", 2, START - 8 * 3600, 2)
    ended(stage, "Monday", 3, START - 3 * DAY, 10)
    ended(stage, "Too old", 4, START - 8 * DAY, 50)
    script, main = stage.session("With a coder", START - 1800, 5)
    respond(main.spawn("coder", "Code", "Go."), model="claude-haiku-4-5", output_tokens=200_000)
    script.play()
    branch = today.transcript.with_name(f"{'f' * 8}{today.session[8:]}.jsonl")
    branch.write_text(today.transcript.read_text().replace(today.session, branch.stem))
    given = {"five_hour": {"used_percentage": 62, "resets_at": START + 1800}}
    keep(stage.world().state, str(stage.config), uses_in(given, NOW - 180), NOW)
    async with (app := board_app(stage)).run_test(size=(120, 24)):
        await sees(app, "6 of 6")
        await sees(app, "5h limit 62% as of 3m ago · resets 10:00 · ~ estimated share: main 7")
        assert re.search(r"today \$6\.\d\d · 7 days \$16\.\d\d", screen_text(app))
        assert re.search(r"\$3\.00 +7\d%", row_of(app, "shop    Today"))
        assert "%" not in row_of(app, "This morning")


def test_totals_are_lower_bounds_until_all_is_read_and_then_agree_with_history(stage):
    for seed in (1, 2, 3):
        ended(stage, "Old", seed, START - seed * 600, seed)
    repository = SessionRepository(stage.world(NOW))
    session_index, board_builder = SessionIndex(repository), BoardBuilder(repository)
    session_index.scan()
    while session_index.unread == 3:
        session_index.catch_up(0)
    board = board_builder.board(session_index.history(), session_index.unread)
    assert "today ≥$" in totals_line(board.rows, not board.is_whole, 80).plain
    session_index.catch_up(60)
    assert board_builder.board(session_index.history()) == BoardBuilder(repository).board(
        read_all_sessions(repository, everywhere=True)
    )


def test_with_no_terminal_it_prints_the_rows_or_the_sessions_document(stage):
    at_work(stage, "Move [b]the invoices", 1)
    ended(stage, "Cheap", 2, START - DAY, 0.004)
    ended(stage, "Dear", 3, START - DAY, 12)
    totals, _, *rows = stage.run("--all").stdout.splitlines()
    assert ("7 days" in totals, len(rows), len({row.index(".", row.index("$")) for row in rows})) == (True, 3, 1)
    assert any("billing Move [b]the invoices" in row for row in rows)
    assert stage.json("--all") == stage.json("sessions", "--all")
    assert stage.run("--all", "abc").exit_code == 2


async def test_the_banner_names_another_session_that_waits_for_permission(stage):
    other, _ = at_work(stage, "Move the invoices", 1)
    app = stage.app(300, named=True)
    async with app.run_test() as pilot:
        await press(pilot)
        register(stage, other, "waiting", "permission prompt", tmux="0:@2.%14")
        await sees(app, "? A session in billing needs permission. Press s, or ^t for tmux pane %14.")
        await press(pilot, "s", "enter")
        await sees(app, "Clean up needs permission")
        assert app.main.frame.elsewhere == ()


@pytest.mark.parametrize(
    ("alive", "why"), [(False, "permission prompt"), (None, "permission prompt"), (True, "dialog")]
)
async def test_no_banner_unless_a_process_is_seen_to_wait_for_permission(stage, alive, why):
    register(stage, at_work(stage, "Move the invoices", 1)[0], "waiting", why)
    stage.script.play()
    app = AgentTop(stage.world(NOW, probe=lambda _: alive), stage.home / "preferences", str(stage.script.transcript))
    async with app.run_test() as pilot:
        await press(pilot, "j")
        assert "Do the job." in screen_text(app)
        assert "permission" not in screen_text(app)


async def test_a_teammate_that_asks_in_its_pane_is_no_other_session(stage):
    call = stage.main.begin("Agent", description="mate", prompt="Own it.", name="ann", subagent_type="worker")
    stage.main.finish(call, "Spawned.", toolUseResult={"status": "teammate_spawned", "agentId": "ann@crew"})
    script, mate = stage.session("", START + 5, seed=1)
    script.pending.clear()
    mate.row("user", message={"content": "Own it."}, teamName="crew", agentName="ann")
    mate.begin("Bash", command="make")
    script.play()
    register(stage, stage.script, "idle", tmux="0:@0.%1")
    register(stage, script, "waiting", "permission prompt", tmux="0:@0.%2")
    async with (app := stage.app(300)).run_test() as pilot:
        await sees(app, "mate needs permission")
        await press(pilot)
        assert app.main.frame.elsewhere == ()
        await press(pilot, "s")
        assert (len(app.board.view.rows), "%2" in row_of(app, "Do the job.")) == (1, True)


async def test_it_keeps_up_where_no_events_arrive(stage, monkeypatch):
    monkeypatch.setattr("agenttop.sessions.watcher.Watcher.watch", lambda *_: False)
    script, _ = at_work(stage, "Move the invoices", 1)
    async with (app := board_app(stage)).run_test():
        await sees(app, "1 working")
        register(stage, script, "waiting", "permission prompt")
        at_work(stage, "Add retries", 2)
        await sees(app, "1 asking · 1 working")


async def test_a_reader_that_fails_says_so(stage, monkeypatch):
    monkeypatch.setattr(SessionIndex, "review", lambda _: 1 / 0)
    async with (app := board_app(stage)).run_test():
        await sees(app, "Not updating")


async def test_with_no_process_in_sight_only_a_session_at_work_is_recent(stage):
    script, main = stage.session("All finished", NOW - 60, 1)
    respond(main, output_tokens=50_000)
    script.play()
    script, main = stage.session("Still going", NOW - 60, 2)
    main.begin("Bash", command="make")
    script.play()
    async with (app := board_app(stage)).run_test(size=(120, 24)) as pilot:
        await sees(app, "2 of 2")
        await sees(app, "1 recent")
        assert "recent" in row_of(app, "Still going")
        assert "quiet" in row_of(app, "All finished")
        assert row_of(app, "All finished").count("$") == 1
        assert row_of(app, "Still going").count("$") == 2
        await pilot.press(*"finished", "enter")
        await sees(app, "○ quiet")
        assert "/min" not in screen_text(app)
