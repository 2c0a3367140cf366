"""Spend outlives the transcripts, in the history."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from helpers import DAY, respond

from agenttop.features.board.builder import BoardBuilder
from agenttop.features.board.session_index import SessionIndex
from agenttop.folders import cache_folder, data_folder
from agenttop.sessions.history.file import FILE_NAME
from agenttop.sessions.repository import SessionRepository

EVERY_WAY = ("--all", "--by", "day", "--by", "project", "--by", "type", "--by", "model", "--by", "depth")


def history():
    return data_folder() / FILE_NAME


def job(stage, seed=1, ago=3 * DAY, **usage):
    script, main = stage.session("secret-title", time.time() - ago, seed)
    main.collect(main.spawn("worker", "secret-label", "secret-prompt").answer("secret-result"))
    respond(main, "secret-answer", **(usage or {"output_tokens": 1000}))
    script.play()
    return script, main


def delete_transcripts(stage):
    shutil.rmtree(stage.config / "projects")
    shutil.rmtree(cache_folder(), ignore_errors=True)


def figures(stage, *words):
    document = stage.json("usage", *words)
    for row in document["rows"]:
        del row["transcripts_gone"]
    return document


def total(stage, *words):
    return stage.json("usage", *words)["total"]


def marked(stage):
    return {row["key"] for row in stage.json("usage")["rows"] if row["transcripts_gone"]}


@pytest.mark.parametrize("words", [EVERY_WAY, (), ("--since", "5h"), ("--until", "5h", "--by", "month")])
def test_the_figures_are_the_transcripts_before_and_after_those_go(stage, words):
    job(stage, 1, ago=4.9 * 3600)
    job(stage, 2, ago=5.1 * 3600)
    stage.configure("history = false")
    expected = figures(stage, *words)
    assert expected["rows"] and not history().exists()
    stage.configure("")
    assert figures(stage, *words) == expected
    delete_transcripts(stage)
    assert figures(stage, *words) == expected


def test_rows_say_when_their_transcripts_are_gone(stage):
    job(stage)
    assert marked(stage) == set()
    delete_transcripts(stage)
    assert marked(stage) == {"main", "worker"}
    text = stage.run("usage", "--by", "session").stdout
    assert "(its transcript is gone)" in text and text.count("†") == 2


@pytest.mark.parametrize("lost", ["main", "worker"])
def test_a_session_can_lose_its_files_one_by_one(stage, lost):
    script, _ = job(stage)
    expected = figures(stage, *EVERY_WAY)
    if lost == "main":
        script.transcript.unlink()
    else:
        shutil.rmtree(script.transcript.with_suffix(""))
    assert figures(stage, *EVERY_WAY) == expected
    assert total(stage) == expected["total"] and marked(stage) == {lost}


@pytest.mark.parametrize("first", ["origin", "branch"])
def test_a_response_counts_once_whichever_copy_goes_first(stage, first):
    script, _ = job(stage)
    alone = total(stage)
    branch = script.transcript.with_stem("b" * 8 + script.session[8:])
    shutil.copy(script.transcript, branch)
    assert total(stage)["tokens"] == alone["tokens"]
    for path in (script.transcript, branch) if first == "origin" else (branch, script.transcript):
        path.unlink()
        assert total(stage)["tokens"] == alone["tokens"]


def test_a_branch_that_is_first_seen_after_its_origin_went_adds_nothing(stage):
    script, _ = job(stage)
    alone = total(stage)
    script.transcript.rename(script.transcript.with_stem("b" * 8 + script.session[8:]))
    shutil.rmtree(script.transcript.with_suffix(""))
    assert total(stage)["tokens"] == alone["tokens"]


def test_a_transcript_that_grows_shrinks_or_moves_outranks_what_was_kept(stage):
    script, main = job(stage)
    before = total(stage, "--all")
    short = script.transcript.read_bytes()
    respond(main, "More.", output_tokens=7)
    script.play()
    assert total(stage, "--all")["tokens"]["output"] == before["tokens"]["output"] + 7
    script.transcript.write_bytes(short)
    assert total(stage, "--all") == before
    script.transcript.parent.rename(script.transcript.parent.with_name("-elsewhere"))
    assert total(stage, "--all") == before and marked(stage) == set()


def test_a_corrected_price_applies_to_deleted_sessions(stage):
    job(stage, model="in-house", output_tokens=1_000_000, server_tool_use={"web_search_requests": 100})
    assert total(stage)["cost_usd"] is None
    delete_transcripts(stage)
    known = total(stage)["priced_cost_usd"]
    stage.configure('[prices."in-house"]\ninput = 1\noutput = 3\n')
    assert total(stage)["cost_usd"] == pytest.approx(known + 3 + 1)


@pytest.mark.parametrize("command", [("tree",), ("sessions",), ("watch", "--all")])
def test_any_command_fills_it_with_no_text(stage, command):
    job(stage)
    stage.run(*command)
    delete_transcripts(stage)
    assert marked(stage) == {"main", "worker"}
    assert sys.platform == "win32" or history().stat().st_mode & 0o777 == 0o600
    assert b"worker" in history().read_bytes() and b"secret" not in history().read_bytes()


def test_nothing_leaks_in_from_a_copy_or_from_the_demo(stage):
    script, _ = job(stage)
    copy = shutil.move(stage.config, stage.home / "copy")
    stage.run("tree", str(Path(copy) / script.transcript.relative_to(stage.config)))
    assert total(stage, "--config-dir", str(copy))["requests"]
    subprocess.run([sys.executable, "-m", "agenttop", "demo"], check=True, capture_output=True)
    assert total(stage, "--all")["requests"] == 0
    with closing(sqlite3.connect(history())) as db:
        assert db.execute("SELECT id FROM sessions").fetchall() == [(script.session,)]


def test_plan_and_the_board_remember_deleted_sessions(stage):
    stage.define("worker")
    job(stage)
    plan = stage.json("plan", "worker")
    totals = stage.run("watch", "--all").stdout.splitlines()[0]
    assert plan["past_runs"] == {"worker": 1} and "7 days $0.00" not in totals
    delete_transcripts(stage)
    assert stage.json("plan", "worker") == plan
    assert stage.run("watch", "--all").stdout.splitlines()[0] == totals


def make_newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


def spoil_figures(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE sessions SET figures = substr(figures, 1, 40)")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (make_newer, "newer release"),
        (spoil_figures, "damaged"),
        (lambda path: path.write_bytes(b"no database" * 99), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone(stage, spoil, words):
    script, main = job(stage)
    before = total(stage)["requests"]
    spoil(history())
    spoiled = history().read_bytes()
    respond(main, "More.", output_tokens=7)
    script.play()
    result = stage.run("usage", "--json")
    assert json.loads(result.stdout)["total"]["requests"] == before + 1
    assert result.stderr.count(words) == 1 and words in stage.run("tree").stderr
    assert history().read_bytes() == spoiled


def usage_process(stage, prelude=""):
    code = f"{prelude}\nfrom agenttop.__main__ import main\nmain()"
    command = [sys.executable, "-c", code, "usage", "--all", "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=stage.project)


def test_many_processes_can_start_it_at_once(stage):
    for seed in range(1, 4):
        job(stage, seed)
    answers = [process.communicate() for process in [usage_process(stage) for _ in range(4)]]
    assert [(json.loads(out)["total"], err) for out, err in answers] == [(total(stage), b"")] * 4


KILLED_IN_MID_WRITE = """
import os
from agenttop.sessions.history import file
def die(db, numbers):
    db.execute("PRAGMA cache_size = 1")  # The changes then reach the file itself.
    db.execute("UPDATE sessions SET figures = zeroblob(500000)")
    os._exit(9)
file._revise_batches = die
"""
FULL_DISK = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
"""


@pytest.mark.parametrize(("prelude", "code"), [(KILLED_IN_MID_WRITE, 9), (FULL_DISK, 0)], ids=["killed", "full"])
def test_a_write_that_is_cut_short_loses_nothing(stage, prelude, code):
    if sys.platform == "win32" and prelude is FULL_DISK:
        pytest.skip("Windows has no limit on a file's size")
    job(stage, 1)
    one = total(stage)["requests"]
    delete_transcripts(stage)
    total(stage)
    job(stage, 2)
    process = usage_process(stage, prelude)
    _, errors = process.communicate()
    assert process.returncode == code and (code or b"cannot be used" in errors)
    assert total(stage)["requests"] == 2 * one


def test_a_file_of_version_1_opens(stage):
    """Release 0.3.0 wrote this dump. It must never be edited."""
    data_folder().mkdir(parents=True)
    with closing(sqlite3.connect(history())) as db:
        db.executescript(Path(__file__).with_name("history_version_1.sql").read_text())
        for table in ("sessions", "batches"):
            db.execute(f"UPDATE {table} SET config = ?", (os.path.normcase(stage.config),))
        db.commit()
    stage.configure('[prices."*"]\ninput = 1\noutput = 2\ncache_read = 3\ncache_write_5m = 4\ncache_write_1h = 5\n')
    rows = stage.json("usage", "--all", "--by", "month", "--by", "type", "--by", "depth", "--by", "model")["rows"]
    assert [(*row["keys"].values(), *row["tokens"].values(), row["cost_usd"]) for row in rows] == [
        ("2026-09", "main", 0, "claude-opus-5-6", 27, 353, 0, 0, 11000, 0.055733),
        ("2026-09", "worker", 1, "claude-haiku-4-5", 10, 20, 30, 40, 50, 0.02055),
    ]


@pytest.mark.parametrize(("event", "is_kept"), [("end", True), ("start", False)])
def test_the_plugin_keeps_a_session_as_it_ends(stage, event, is_kept):
    script, _ = job(stage)
    details = {"hook_event_name": event, "transcript_path": str(script.transcript), "cwd": str(stage.project)}
    subprocess.run([sys.executable, "-m", "agenttop", "relay"], input=json.dumps(details).encode(), check=True)
    delete_transcripts(stage)
    assert bool(total(stage)["requests"]) is is_kept


def test_until_includes_its_day_and_weeks_begin_on_monday(stage):
    for seed, day in enumerate(["2026-05-31 23:58", "2026-06-01 00:01", "2026-06-02 00:01"], 1):
        job(stage, seed, ago=time.time() - datetime.fromisoformat(day).timestamp())
    rows = stage.json("usage", "--by", "month", "--by", "week", "--until", "2026-06-01")["rows"]
    assert [row["keys"] for row in rows] == [
        {"month": "2026-05", "week": "2026-05-25"},
        {"month": "2026-06", "week": "2026-06-01"},
    ]
    assert rows[0]["requests"] == rows[1]["requests"] and rows[0]["key"] == "2026-05"
    assert "█" in stage.run("usage", "--by", "month").stdout
    assert "--since 30d" in stage.run("usage", "--since", "1m").stderr
    assert stage.run("usage", "--since", "1d", "--until", "2d").exit_code == 2


@pytest.mark.parametrize(("days", "has_totals"), [(6, False), (8, True)])
def test_the_boards_totals_wait_only_for_the_last_weeks_sessions(stage, days, has_totals):
    script, _ = job(stage, ago=days * DAY)
    for path in script.transcript.parent.rglob("*"):
        os.utime(path, (time.time() - days * DAY,) * 2)
    repository = SessionRepository(stage.world(time.time()))
    index = SessionIndex(repository)
    index.scan()
    board = BoardBuilder(repository).board(index.history(), index.unread, index.unread_until)
    assert (board.is_whole, board.has_totals) == (False, has_totals)
