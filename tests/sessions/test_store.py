"""The store is only ever a shortcut."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from helpers import DAY, START, respond, steps, whole
from msgspec.structs import replace

from agenttop.claude.transcripts.transcript import Transcript
from agenttop.config import Config
from agenttop.folders import cache_folder
from agenttop.model.usage import Rates
from agenttop.sessions import cached_session, store
from agenttop.sessions.all_sessions import read_all_sessions
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver

SECRET = "a-secret-in-a-transcript"


@pytest.fixture
def world(stage, monkeypatch):
    monkeypatch.setattr("agenttop.sessions.bulk_reading._WORTH_RESUMING_BYTES", 0)
    for seed in range(1, 4):
        script, main = stage.session(SECRET, START + seed, seed)
        child = main.spawn("worker", SECRET, SECRET, background=seed > 2)
        child.use("Bash", SECRET, error=True, command=SECRET).say(SECRET)
        child.fail(SECRET) if seed < 2 else child.answer(SECRET)
        main.collect(child).be_refused("ghost", SECRET, SECRET, SECRET)
        main.answer(SECRET).row("custom-title", customTitle=SECRET)
        script.play()
    stage.script.play()
    return stage.world(cache=stage.home / "cache")


@pytest.fixture
def pieces_read(monkeypatch):
    """Each as its file and where it starts."""
    pieces, take = [], Transcript.take
    monkeypatch.setattr(Transcript, "take", lambda self, *a: pieces.append((self.path, a[2])) or take(self, *a))
    return pieces


def past(world, **changes):
    return [
        whole(session) for session in read_all_sessions(SessionRepository(replace(world, **changes)), everywhere=True)
    ]


def agrees(world, **changes):
    return past(world, **changes) == past(world, **changes, cache=None)


def test_results_are_the_same_without_it_while_filling_it_and_from_it(world, pieces_read):
    expected = past(world, cache=None)
    assert (len(expected), past(world)) == (4, expected)
    pieces_read.clear()
    assert (past(world), pieces_read) == (expected, [])


def test_a_session_opens_from_what_the_history_kept_with_all_its_steps(world, pieces_read):
    path = past(world)[0][0].path
    pieces_read.clear()
    child = TextResolver().of(SessionRepository(world).open(path)).subagents[0]
    assert (child.description, {step.summary for step in steps(child)}, pieces_read) == (SECRET, {SECRET}, [])


def test_of_a_small_session_that_has_ended_the_history_keeps_only_figures(world, monkeypatch, pieces_read):
    monkeypatch.setattr("agenttop.sessions.bulk_reading._WORTH_RESUMING_BYTES", 1 << 20)
    read_all_sessions(SessionRepository(world), everywhere=True)
    pieces_read.clear()
    kept = read_all_sessions(SessionRepository(world), everywhere=True)
    assert pieces_read == []
    assert list(map(whole, kept)) == past(world, cache=None)


def test_it_is_private_and_holds_no_text(world):
    past(world)
    path = world.cache / store.FILE_NAME
    assert b"claude-opus" in path.read_bytes()
    assert SECRET.encode() not in path.read_bytes()
    assert os.name == "nt" or (path.stat().st_mode & 0o077, world.cache.stat().st_mode & 0o077) == (0, 0)


def test_text_is_refused_by_its_type(world):
    reader = SessionRepository(world).reader(past(world)[0][0].path)
    worded = replace(reader._cached, session=TextResolver().of(reader.cached()))
    with pytest.raises(TypeError, match="Excerpt"):
        cached_session.pack(worded)


def test_of_a_session_that_grew_only_the_new_bytes_are_read(world, stage, pieces_read):
    past(world)
    size = stage.main.path.stat().st_size
    respond(stage.main, output_tokens=5)
    stage.script.play()
    pieces_read.clear()
    assert (past(world), list(pieces_read)) == (past(world, cache=None), [(str(stage.main.path), size)])


def test_a_session_that_comes_to_life_or_dies_is_judged_again(world, stage):
    assert all(session.liveness.live for session, _ in past(world, clock=lambda: START + 60))
    assert agrees(world, clock=lambda: START + DAY)
    stage.script.register(START, "idle")
    stage.script.play()
    assert sum(session.liveness.live for session, _ in past(world)) == 1
    assert not any(session.liveness.live for session, _ in past(world, probe=lambda _: False))


def test_new_prices_need_no_new_reading(world, pieces_read):
    before = past(world)
    free = Rates(input=0, output=0, cache_read=0, cache_write_5m=0, cache_write_1h=0)
    pieces_read.clear()
    after = past(world, options=Config(prices={"*": free}))
    assert (before[0][0].main.subtree.cost > 0, after[0][0].main.subtree.cost, pieces_read) == (True, 0, [])


def test_it_forgets_deleted_files(world):
    first, second, *_ = (session for session, _ in past(world))
    os.remove(first.path)
    shutil.rmtree(first.path.removesuffix(".jsonl"))
    shutil.rmtree(second.path.removesuffix(".jsonl"))
    assert agrees(world)
    kept = (world.cache / store.FILE_NAME).read_bytes()
    assert second.id.encode() in kept
    assert first.id.encode() not in kept
    assert second.subagents[0].work.requests[0].id.encode() not in kept


def other_table(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript("DROP TABLE blobs; CREATE TABLE blobs (something_else)")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"worker", b"wonker")),
        other_table,
    ],
    ids=["garbage", "cut short", "flipped bytes", "another version"],
)
def test_a_spoilt_store_is_rebuilt(world, spoil, pieces_read):
    expected = past(world)
    spoil(world.cache / store.FILE_NAME)
    assert past(world) == expected
    pieces_read.clear()
    assert (past(world), pieces_read) == (expected, [])


def test_another_release_trusts_none_of_it(world, monkeypatch, pieces_read):
    past(world)
    first_time = sorted(pieces_read)
    pieces_read.clear()
    monkeypatch.setattr(store, "code_stamp", lambda: 1)
    past(world)
    assert sorted(pieces_read) == first_time


def test_an_unwritable_or_locked_store_is_done_without(world, stage):
    expected = past(world)
    assert past(world, cache=stage.write("file", "") / "cache") == expected
    with closing(sqlite3.connect(world.cache / store.FILE_NAME)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert past(world) == expected
        assert (world.cache / store.FILE_NAME).exists()


def test_nothing_is_kept_under_the_config_folder(world):
    past(world, cache=world.claude_dir / "cache")
    assert not (world.claude_dir / "cache").exists()


@pytest.mark.parametrize("words", [("usage", "--all"), ("tree",)])
def test_many_agenttops_at_once_with_worker_processes(world, stage, words):
    start = "import agenttop.sessions.workers as w, agenttop.__main__ as m; w.WORTH_WORKERS_BYTES = 1; m.main()"
    command = [sys.executable, "-c", start, *words, "--json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, cwd=stage.project) for _ in range(8)]
    outputs = [json.loads(run.communicate()[0]) for run in runs]
    assert outputs == [stage.json(*words)] * 8
    (cache_folder() / store.FILE_NAME).unlink()
    assert outputs[0] == stage.json(*words)
