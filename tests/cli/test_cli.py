import subprocess
import sys

import pytest
from helpers import START

from agenttop.claude.layout import slug
from agenttop.sessions.repository import SessionRepository

NASTY = "[/x] [bold]\x1b]0;title\x07\x9b2J\u202eend"


def test_tree_json_is_flat_with_parents_first(stage):
    child = stage.main.spawn("worker", "child", "Work.").answer("Worked.")
    stage.main.collect(child).answer("Done.").close()
    stage.script.play()
    document = stage.json("tree")
    main, agent = document["agents"]
    assert (document["schema"], document["session"]["title"], document["session"]["live"]) == (1, "Do the job.", False)
    assert (agent["parent"], agent["depth"], agent["prompt"], agent["result"]) == (main["id"], 1, "Work.", "Worked.")
    assert (agent["started"], agent["ended"]) == ("2026-12-14T09:30:01.000Z", "2026-12-14T09:30:02.000Z")
    assert main["subtree"]["cost_usd"] == pytest.approx(main["cost_usd"] + agent["cost_usd"])


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_no_text_reaches_the_terminal_as_a_control_or_markup(stage, options):
    stage.main.spawn(NASTY, NASTY, NASTY).fail(NASTY)
    stage.script.play()
    output = stage.run("tree", *options).stdout
    assert "[/x] [bold]" in output
    assert not set(output) & set("\x1b\x07\x9b\u202e")


def test_with_no_terminal_the_bare_command_prints_the_tree(stage):
    stage.main.spawn("worker", "Read the notes", "Work.")
    stage.script.play()
    before = {path: path.stat().st_mtime_ns for path in stage.config.rglob("*")}
    run = subprocess.run([sys.executable, "-m", "agenttop"], cwd=stage.project, capture_output=True, encoding="utf-8")
    assert (run.returncode, run.stderr) == (0, "")
    assert "Read the notes" in run.stdout
    assert {path: path.stat().st_mtime_ns for path in stage.config.rglob("*")} == before


def test_a_session_is_named_by_id_by_its_start_or_by_path(stage):
    other, _ = stage.session("Elsewhere.", seed=1, project=stage.home / "other")
    other.play()
    for name in (other.session, other.session[:4], str(other.transcript)):
        assert stage.json("tree", name)["session"]["id"] == other.session


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("zzz", "no session starts with"),
        ("abc", "2 sessions start"),
        ("x/y.jsonl", "no such file"),
        ("", "no session of"),
    ],
)
def test_a_wrong_session_gets_one_line(stage, name, cause):
    for each in ("abc1", "abc2"):
        stage.write(f"projects/-x/{each}.jsonl", "", stage.config)
    result = stage.run("tree", name)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr
    assert "y.jsonl" in result.stderr or str(stage.config) in result.stderr


def test_a_wrong_call_exits_2(stage):
    assert stage.run("tree", "--nonsense").exit_code == 2


def test_the_newest_session_goes_by_its_records_and_its_own_folder(stage):
    newer, _ = stage.session("Newer.", START + 50, seed=1)
    neighbour, _ = stage.session("Another project.", START + 99, seed=2, project=stage.home / "shop-2")
    for script in (newer, neighbour, stage.script):
        script.play()
    stage.write(f"{newer.session}.orphaned-1.jsonl", neighbour.transcript.read_bytes(), newer.transcript.parent)
    below = stage.project / "src" / "deep"
    assert SessionRepository(stage.world(folder=below)).find(None) == str(newer.transcript)


def test_two_folders_with_one_slug_are_told_apart(stage):
    ours, _ = stage.session("Ours.", project=stage.home / "a-b")
    theirs, _ = stage.session("Theirs.", START + 50, seed=1, project=stage.home / "a.b")
    ours.play()
    theirs.play()
    assert ours.transcript.parent == theirs.transcript.parent
    assert SessionRepository(stage.world(folder=ours.project)).find(None) == str(ours.transcript)


def test_slugs():
    assert slug("/tmp/cafe\u0301 😀_x") == "-tmp-caf-----x"
    assert len(slug("/" + "x" * 300)) == 200


def test_the_demo_has_three_levels_a_failure_and_prints_with_no_terminal(stage):
    output = stage.run("demo").stdout
    assert "depth 3" in output
    assert "API Error: 529" in output
