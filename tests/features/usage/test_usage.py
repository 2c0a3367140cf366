"""`agenttop usage` by project and by session, and over a span."""

import time

import pytest
from helpers import DAY, respond


def spend(stage, seed, tokens, project=None, ago=60):
    script, main = stage.session(f"Job [b]{seed}", time.time() - ago, seed, project)
    respond(main, "Done.", output_tokens=tokens)
    script.play()
    return script


def outputs(stage, *words):
    return {row["key"]: row["tokens"]["output"] for row in stage.json("usage", *words)["rows"]}


def test_subfolders_and_worktrees_count_towards_their_project(stage):
    stage.write(".git/worktrees/fix/commondir", "../..\n")
    linked = stage.write(".git", f"gitdir: {stage.project}/.git/worktrees/fix\n", stage.home / "shop-fix").parent
    namesake = stage.home / "old" / "shop"
    folders = (stage.project, stage.project / "src", stage.project / ".claude/worktrees/gone", linked, namesake)
    for seed, folder in enumerate(folders, 1):
        spend(stage, seed, 100, folder)
    assert outputs(stage, "--all", "--by", "project") == {str(stage.project): 400, str(namesake): 100}
    lines = stage.run("usage", "--all", "--by", "project").stdout.splitlines()
    assert [line.split()[0] for line in lines[1:3]] == ["home/shop", "old/shop"]


def test_sessions_have_their_titles(stage):
    script = spend(stage, 1, 100)
    (row,) = stage.json("usage", "--by", "session")["rows"]
    assert (row["key"], row["title"]) == (script.session, "Job [b]1")
    assert f"{script.session[:8]} Job [b]1" in stage.run("usage", "--by", "session").stdout


@pytest.mark.parametrize(("since", "expected"), [("5h", 100), ("7d", 1100), ("2w", 11_100)])
def test_a_span_reaches_back_from_now(stage, since, expected):
    for seed, (tokens, ago) in enumerate([(100, 4.9 * 3600), (1000, 5.1 * 3600), (10_000, 7.1 * DAY)], 1):
        spend(stage, seed, tokens, ago=ago)
    assert outputs(stage, "--since", since) == {"main": expected}


def test_a_session_whose_main_transcript_is_gone_is_a_lower_bound_everywhere(stage):
    stage.main.spawn("worker", "Work", "Work.").answer("Done.")
    stage.script.play()
    stage.script.transcript.unlink()
    (listed,) = stage.json("sessions", "--all")["sessions"]
    assert listed["lower_bound"] and stage.json("usage", "--all")["total"]["lower_bound"]
    assert stage.json("tree", listed["id"])["agents"][0]["subtree"]["lower_bound"]
