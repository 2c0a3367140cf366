"""Version 1 of the history opens in every release, and a file that is not sound is never written to."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from zlib import crc32

import pytest
from helpers import DAY, respond
from msgspec import msgpack

from agenttop.folders import data_folder

DUMP = Path(__file__).parents[1] / "features" / "usage" / "history_version_1.sql"

# These are the words that release 0.3.0 can store. Never edit them, or the arrays below.
STATUSES = ["asking", "failed", "lost", "refused", "stopped", "paused", "running", "waiting", "idle", "done"]
KINDS = ["subagent", "fork", "skill", "workflow", "teammate", "warm-up", "side"]
ROLES = ["turn", "extra", "aside"]
AT = 1_789_000_000.0


def history():
    return data_folder() / "history.sqlite3"


def response_of_version_1(key, role="turn", searches=0, lower_bound=False):
    return [
        key,
        "in-house",
        AT,
        AT - 1,
        1,
        20,
        300,
        4000,
        50000,
        54301,
        role,
        lower_bound,
        False,
        False,
        searches,
        7,
        "",
    ]


def agent_of_version_1(key, parent, kind, status, responses):
    return [key, parent, 1 if parent else 0, kind, kind, status, AT, AT, True, 5, False, [1], True, responses]


def add_session_of_version_1(db, config, key, forked, agents):
    data = msgpack.encode([key, "-srv-shop", True, "/srv/shop", AT, AT, forked, 0, [], agents])
    figures = crc32(data).to_bytes(4, "big") + data
    values = (config, key, AT, AT, figures)
    db.execute("INSERT INTO sessions VALUES (NULL, ?, ?, '-srv-shop', '/srv/shop', ?, ?, 1, 0, 2, ?)", values)


def test_every_word_of_version_1_is_read(stage):
    config = os.path.normcase(stage.config)
    shared = response_of_version_1("shared", searches=100)
    agents = [agent_of_version_1("main", None, "main", "done", [shared])]
    for number, status in enumerate(STATUSES):
        responses = [response_of_version_1(status + role, role) for role in ROLES]
        agents.append(agent_of_version_1(status, "main", KINDS[number % len(KINDS)], status, responses))
    own = response_of_version_1("own", lower_bound=True)
    data_folder().mkdir(parents=True)
    with closing(sqlite3.connect(history())) as db, db:
        db.executescript(DUMP.read_text())
        add_session_of_version_1(
            db, config, "copy", True, [agent_of_version_1("main", None, "main", "done", [shared, own])]
        )
        add_session_of_version_1(db, config, "origin", False, agents)
        db.execute("INSERT INTO batches VALUES (?, 0, 1, ?, ?)", (config, AT, AT))
    stage.configure('[prices."*"]\ninput = 1\noutput = 1\ncache_read = 1\ncache_write_5m = 1\ncache_write_1h = 1\n')

    origin, branch = stage.json("usage", "--all", "--by", "session")["rows"]
    assert (origin["key"], branch["key"]) == ("origin", "copy")
    assert list(branch["tokens"].values()) == [1, 20, 300, 4000, 50000]
    assert origin["cost_usd"] == pytest.approx(31 * 0.054321 + 1)
    assert branch["lower_bound"] and not origin["lower_bound"]
    assert {row["key"] for row in stage.json("usage", "--all")["rows"]} == {"main", *KINDS}


def job(stage, seed, ago=DAY):
    script, main = stage.session("Work.", time.time() - ago, seed)
    respond(main, "Done.", output_tokens=1000)
    script.play()
    return script, main


def output(stage):
    return stage.json("usage")["total"]["tokens"]["output"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: b"x",
        lambda data: data.replace(b"\xa4turn", b"\xa4tvrn"),
        lambda data: data.replace(b"CREATE TABLE sessions", b"CRE\xffTE TABLE sessions"),
        lambda data: data[:-4096] + bytes(4096),
    ],
    ids=["empty", "one byte", "another session's figures", "schema", "page"],
)
def test_damage_is_found_before_a_new_session_is_written(stage, spoil):
    script, _ = job(stage, 1)
    output(stage)
    script.transcript.unlink()
    output(stage)
    spoiled = spoil(history().read_bytes())
    history().write_bytes(spoiled)
    os.utime(history(), (AT, AT))  # Some clocks would not have moved since the last write.
    job(stage, 2)
    assert "damaged" in stage.run("tree").stderr
    assert output(stage) == 1000
    assert history().read_bytes() == spoiled
    # On Windows the cache's folder lies beside the history.
    assert [path.name for path in data_folder().iterdir() if path.is_file()] == [history().name]


def test_a_session_that_goes_on_after_its_transcript_was_deleted_keeps_its_spend(stage):
    script, main = job(stage, 1, ago=40 * DAY)
    assert output(stage) == 1000
    script.transcript.unlink()
    main.wait(35 * DAY)
    for expected in (1007, 1014):
        main.hear("Go on.")
        respond(main, "Done.", output_tokens=7)
        script.play()
        assert output(stage) == expected


def test_an_agent_keeps_its_type_when_only_its_sidecar_is_deleted(stage):
    stage.main.spawn("worker", "child", "Work.").answer("Done.")
    stage.script.play()
    stage.script.transcript.write_text(stage.script.transcript.read_text().splitlines()[0] + "\n")  # No call names it.
    assert [row["key"] for row in stage.json("usage")["rows"]] == ["worker"]
    (sidecar,) = stage.config.rglob("*.meta.json")
    sidecar.unlink()
    assert [row["key"] for row in stage.json("usage")["rows"]] == ["worker"]
