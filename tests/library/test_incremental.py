import tempfile
from pathlib import Path

from helpers import START, Stage
from hypothesis import given, settings
from hypothesis import strategies as st

from agenttop.cost.prices import price
from agenttop.library.reader import SessionReader
from agenttop.model.session import Liveness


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


@settings(max_examples=60)
@given(st.randoms(use_true_random=True), st.booleans())
def test_any_chunks_and_any_order_of_files_give_the_state_of_reading_it_whole(random, live):
    with tempfile.TemporaryDirectory() as home:
        stage = Stage(Path(home).resolve())
        grow(stage.main, random, 0)
        files = {}
        for write in stage.script.pending:
            mangled = [write.data[:-1], write.data[:40] + write.data, b"\0\0" + write.data, write.data * 2]
            data = random.choice(mangled) if write.append and random.random() < 0.15 else write.data
            if write.append or random.random() < 0.8:
                files[write.path] = files.get(write.path, b"") + data

        def reader():
            return SessionReader(stage.config, str(stage.script.transcript), price)

        def state(of):
            of.scan()
            of.read()
            return of.snapshot(Liveness(live), START + 100)

        following = reader()
        while files:
            path = random.choice(sorted(files))
            size = random.choice([1, 50, 400, 900, 3000])
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(files[path][:size])
            if rest := files.pop(path)[size:]:
                files[path] = rest
            if random.random() < 0.5:
                state(following)
        assert state(following) == state(reader())
