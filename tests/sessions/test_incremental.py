"""However a session is cut into readings, the result is that of reading it whole."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

import pytest
from helpers import START, Stage, move_cache, whole
from hypothesis import given, settings
from hypothesis import strategies as st

from agenttop.model.session import Liveness
from agenttop.sessions.repository import SessionRepository


def grow(actor, random, depth):
    children = []
    for number in range(random.randint(1, 4)):
        move = random.choice(["use", "say", "refuse", *["spawn"] * (3 - depth)])
        if move == "use":
            actor.use("Read", "é\u2028 text", error=random.random() < 0.3, file_path=f"{number}.py")
        elif move == "say":
            actor.say("On it.")
        elif move == "refuse":
            actor.be_refused("ghost", "refused", "Haunt.", "not found")
        else:
            child = actor.spawn("worker", f"job {number}", f"Job {number}.", background=random.random() < 0.5)
            children.append(grow(child, random, depth + 1))
    actor.collect(*[child for child in children if random.random() < 0.9])
    random.choice([lambda: actor.answer("Done."), lambda: actor.fail("API Error"), actor.interrupt, lambda: None])()
    return actor


def write_in_pieces(stage, random, sizes=(1, 50, 400, 900, 3000)):
    """Some rows are damaged, and the files grow in any order. Yields after each piece."""
    grow(stage.main, random, 0)
    files = {}
    for write in stage.script.pending:
        mangled = [write.data[:-1], write.data[:40] + write.data, b"\0\0" + write.data, write.data * 2]
        data = random.choice(mangled) if write.append and random.random() < 0.15 else write.data
        if write.append or random.random() < 0.8:
            files[write.path] = files.get(write.path, b"") + data
    while files:
        path, size = random.choice(sorted(files)), random.choice(sizes)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(files[path][:size])
        if rest := files.pop(path)[size:]:
            files[path] = rest
        yield


@settings(max_examples=60)
@given(st.randoms(use_true_random=True), st.booleans())
def test_cut_anywhere_follow_on_or_save_and_resume(random, live):
    with tempfile.TemporaryDirectory() as home:
        stage = Stage(Path(home).resolve())

        def reader(cache=None):
            return SessionRepository(stage.world(cache=cache)).reader(str(stage.script.transcript))

        def state(of):
            of.scan()
            of.read_all()
            session = of.snapshot(Liveness(live=live), START + 100)
            of.save()
            return whole(session)

        following, cache = reader(), stage.home / "cache"
        for _ in write_in_pieces(stage, random):
            if random.random() < 0.4:
                state(following)
            if random.random() < 0.2:
                state(reader(cache))
            if random.random() < 0.03:
                assert state(following) == state(reader(cache)) == state(reader())
        assert state(following) == state(reader(cache)) == state(reader(cache)) == state(reader())


@pytest.mark.parametrize("seed", range(3))
def test_each_reading_in_a_process_of_its_own(stage, monkeypatch, seed):
    def tree():
        command = [sys.executable, "-m", "agenttop", "tree", str(stage.script.transcript), "--json"]
        return subprocess.run(command, capture_output=True).stdout

    monkeypatch.setenv("PYTHONHASHSEED", "random")
    for number, _ in enumerate(write_in_pieces(stage, Random(seed), sizes=(2500, 9000))):
        if number % 4 == 3:
            tree()
    resumed = json.loads(tree())
    move_cache(monkeypatch, stage.write("file", ""))
    assert resumed == json.loads(tree())
