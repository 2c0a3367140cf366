"""The contract's offline half. Nothing here installs or starts Claude Code."""

import json
from pathlib import Path

import pytest

from agenttop.claude.transcripts import known_rows
from contract import compare
from contract.home import Home
from contract.ledger import Bill, Ledger
from contract.scenes import SCENES
from contract.shapes import drift, shapes_in
from contract.simulate import simulate

ROOT = Path(__file__).parents[2]


def acted(name, folder):
    home = Home(folder.resolve() / "simulated")
    simulate(SCENES[name], home)
    return home


def agent_in(reports, name):
    return next(agent for agent in reports.tree["agents"] if agent["description"] == name)


@pytest.mark.parametrize("name", SCENES)
def test_agenttop_reads_the_simulated_scene_as_scripted(name, tmp_path):
    assert list(compare.with_script(SCENES[name], acted(name, tmp_path).reports())) == []


@pytest.mark.parametrize(("recipe", "depth"), [("research", 3), ("architect", 2), ("impact", 3)])
def test_a_recipe_is_cast_to_its_full_depth(recipe, depth):
    assert max(len(above) for _, above in SCENES[recipe].main.cast()) == depth


def test_a_difference_names_the_agent_the_field_and_both_values(tmp_path):
    reports = acted("stop", tmp_path).reports()
    agent_in(reports, "leaf")["status"] = "done"
    reports.tree["session"]["unknown"] = {"novelty": 2}
    status, unknown = compare.with_script(SCENES["stop"], reports)
    assert status == "'leaf': status: agenttop gives 'done', but the script has 'stopped'"
    assert "novelty" in unknown
    assert unknown.endswith(Path(known_rows.__file__).relative_to(ROOT).as_posix())


def test_the_ledger_is_held_against_tokens_totals_and_the_guard(tmp_path):
    reports = acted("cap", tmp_path).reports()
    spender = agent_in(reports, "spender")
    bill = Bill(role="spender", model=spender["models"][0], tokens=spender["tokens"] | {"output": 1})
    lines = "\n".join(compare.with_ledger(SCENES["cap"], reports, Ledger(bills=[bill]), "9.9.9"))
    for words in ("'spender': tokens", "own total", "9.9.9", "should have refused the message", "never told"):
        assert words in lines
    assert "'spender': models" not in lines


def test_drift_shows_in_fields_that_the_reader_declares_and_in_no_other(tmp_path):
    home = acted("print", tmp_path)
    simulated = shapes_in([home.config])
    for path in home.config.glob("projects/**/*.meta.json"):
        sidecar = json.loads(path.read_text())
        path.write_text(json.dumps(sidecar | {"spawnDepth": "deep", "colour": "red"}))
    ours, theirs = drift(shapes_in([home.config]), simulated)
    assert ours == "sidecar rows: the simulator writes .spawnDepth as number, and in Claude Code's it is string"
    assert theirs.startswith("sidecar rows: Claude Code writes .spawnDepth as string")
