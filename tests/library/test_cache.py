"""The history cache and the user's own prices."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from helpers import DAY, START, respond

from agenttop.folders import cache_folder
from agenttop.library import cache, scan
from agenttop.model.summary import Summary

SECRET = "a-secret-in-a-transcript"


@pytest.fixture
def world(stage):
    for seed in range(1, 4):
        script, main = stage.session(SECRET, START + seed, seed)
        child = main.spawn("worker", SECRET, SECRET).use("Bash", SECRET, error=True, command=SECRET).fail(SECRET)
        main.collect(child).answer(SECRET).row("custom-title", customTitle=SECRET)
        script.play()
    stage.script.play()
    return stage.world()._replace(cache=stage.home / "cache")


def uncached(world):
    return scan.newest_first([Summary.of(world.read(path)) for path in scan.find_sessions(world, True)])


def test_results_are_the_same_without_it_while_filling_it_and_from_it(world, monkeypatch):
    assert scan.history(world, True) == uncached(world)
    monkeypatch.setattr(scan, "SessionReader", None)
    assert scan.history(world, True) == uncached(world)


def test_it_is_private_and_holds_no_text(world):
    scan.history(world, True)
    path = world.cache / cache.FILE_NAME
    assert b"claude-opus" in path.read_bytes()
    assert SECRET.encode() not in path.read_bytes()
    assert os.name == "nt" or (path.stat().st_mode & 0o077, world.cache.stat().st_mode & 0o077) == (0, 0)


def test_a_changed_session_and_one_that_comes_to_life_are_read_again(world, stage):
    scan.history(world, True)
    respond(stage.main, output_tokens=5)
    stage.script.play()
    assert scan.history(world, True) == uncached(world)
    stage.script.register(START, "idle")
    stage.script.play()
    assert sum(each.liveness.live for each in scan.history(world, True)) == 1
    assert not any(each.liveness.live for each in scan.history(world._replace(probe=lambda _: False), True))


def test_a_session_that_was_only_recent_is_not_remembered_as_live(world):
    assert all(each.liveness.live for each in scan.history(world._replace(clock=lambda: START + 60), True))
    assert scan.history(world._replace(clock=lambda: START + DAY), True) == uncached(world)


def other_table(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript("DROP TABLE summaries; CREATE TABLE summaries (something_else)")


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
def test_a_spoilt_cache_is_rebuilt(world, spoil, monkeypatch):
    scan.history(world, True)
    spoil(world.cache / cache.FILE_NAME)
    assert scan.history(world, True) == uncached(world)
    monkeypatch.setattr(scan, "SessionReader", None)
    assert scan.history(world, True) == uncached(world)


def test_another_release_trusts_none_of_it(world, monkeypatch):
    scan.history(world, True)
    monkeypatch.setattr(scan, "code_stamp", lambda: "another")
    monkeypatch.setattr(scan, "SessionReader", None)
    with pytest.raises(TypeError):
        scan.history(world, True)


def test_an_unwritable_or_locked_cache_is_done_without(world, stage):
    assert scan.history(world._replace(cache=stage.write("file", "") / "cache"), True) == uncached(world)
    scan.history(world, True)
    with closing(sqlite3.connect(world.cache / cache.FILE_NAME)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert scan.history(world, True) == uncached(world)
        assert (world.cache / cache.FILE_NAME).exists()


def test_no_cache_is_kept_under_the_config_folder(world):
    scan.history(world._replace(cache=world.config / "cache"), True)
    assert not (world.config / "cache").exists()


def test_several_agenttops_at_once_with_worker_processes(world, stage):
    start = "import agenttop.library.scan as s, agenttop.__main__ as m; s._WORTH_WORKERS_BYTES = 0; m.main()"
    command = [sys.executable, "-c", start, "usage", "--all", "--json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    outputs = [json.loads(run.communicate()[0]) for run in runs]
    assert (cache_folder() / cache.FILE_NAME).exists()
    assert outputs == [stage.json("usage", "--all")] * 3
    assert outputs[0]["total"]["requests"] == 9


def test_a_user_prices_a_new_or_negotiated_model(stage):
    respond(stage.main, model="acme-large-2", input_tokens=1_000_000, cache_read_input_tokens=1_000_000)
    respond(stage.main, model="claude-sonnet-5-6", output_tokens=1_000_000)
    stage.main.close()
    stage.script.play()
    assert stage.json("usage")["total"]["cost_usd"] is None
    assert all('[prices."MODEL"]' in stage.run(command).stdout for command in ("usage", "tree"))
    text = '[prices."acme-*"]\ninput = 2\noutput = 9\n[prices.claude-sonnet-5-6]\ninput = 1\noutput = 7.5\n'
    stage.configure("\ufeff" + text.replace("\n", "\r\n"))
    assert stage.json("usage")["total"]["cost_usd"] == stage.json("tree")["agents"][0]["cost_usd"] == 2 + 0.2 + 7.5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bell = no", "line 1"),
        ('bell = "false"', "true or false"),
        ("bel = false", "unknown key bel"),
        ('ignore = ["cycel"]', "cycel"),
        ("[prices.glm-4.6]\ninput = 1\noutput = 2", '[prices."MODEL"]'),
        ('[prices.m]\ninput = "$3"\noutput = 2', "prices.m.input"),
        ("budget = -1", "budget"),
    ],
)
def test_a_faulty_config_file_names_the_cause(stage, text, cause):
    path = stage.configure(text)
    result = stage.run("usage")
    assert (result.exit_code, str(path) in result.stderr, cause in result.stderr) == (1, True, True)
