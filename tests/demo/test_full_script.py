import json
from collections import Counter

import pytest

from agenttop.demo.actor import Actor
from agenttop.demo.script import Script
from benchmarks.load import write_tree
from contract.full_script import FullScript
from scripts.still import START


def every_ending(script):
    main = write_tree(script, agents=6)
    main.hear("Now the rest.")
    main.collect(
        main.spawn("worker", "Fails", "Work.").use("Read").fail("API Error: 529"),
        main.spawn("worker", "Is stopped", "Work.").use("Read").interrupt(),
        main.spawn("worker", "Hands back", "Work.").use("Read").hand_back("All is well."),
        main.spawn("worker", "In the background", "Work.", background=True).use("Read").answer("Nothing found."),
    )
    main.answer("Done.").close()


def written(stage, kind, write):
    script = kind(stage.home / kind.__name__, stage.project, START)
    write(script)
    script.play()
    return script


def test_the_added_rows_change_no_agent(stage):
    plain, full = (
        stage.json("tree", "--config-dir", str(written(stage, kind, every_ending).config))["agents"]
        for kind in (Script, FullScript)
    )
    assert {agent["status"] for agent in plain} >= {"done", "failed", "stopped"}
    assert full == plain


def test_the_added_rows_take_their_real_share_of_the_bytes(stage):
    """Recordings of agents that make about three calls each have 75 to 78% outside the conversation."""
    script = written(stage, FullScript, lambda script: write_tree(script, agents=60, calls=2, result_bytes=5000))
    sizes = Counter()
    for path in script.config.rglob("*.jsonl"):
        for line in path.read_bytes().splitlines():
            row = json.loads(line)
            sizes[row.get("attachment", row)["type"]] += len(line)

    def share(*kinds):
        return sum(sizes[kind] for kind in kinds) / sizes.total()

    assert 1 - share("user", "assistant") == pytest.approx(0.75, abs=0.05)
    assert share("api-request", "api-request-blob", "prompt_snapshot") == pytest.approx(0.42, abs=0.05)


def test_a_response_has_its_type_after_its_message(stage):
    script = written(stage, FullScript, lambda script: Actor.main(script, "Hello.").answer("Hello."))
    line = script.transcript.read_text().splitlines()[-1]
    assert line.index('"message":{"id":') < line.index('"type":"assistant"') < line.index('"sessionId"')
