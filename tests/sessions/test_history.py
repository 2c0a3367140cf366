import pytest
from helpers import DAY, START, named, respond, statuses


def spend(actor, dollars, model="claude-sonnet-5-6"):
    respond(actor, model=model, output_tokens=int(dollars * 100_000))


@pytest.fixture
def history(stage):
    """Two sessions here, a day apart, and one in another project."""
    spend(stage.main, 1)
    later, main = stage.session("Later.", START + DAY, seed=1)
    child = main.spawn("worker", "child", "Work.")
    spend(child, 2)
    main.collect(child).answer("Done.")
    elsewhere, main = stage.session("Elsewhere.", seed=2, project=stage.home / "other")
    spend(main, 4)
    for script in (stage.script, later, elsewhere):
        script.play()
    return stage


def test_sessions_come_newest_first_with_their_figures(history):
    listed = history.json("sessions")["sessions"]
    assert [(each["title"], each["agents"], each["depth"]) for each in listed] == [
        ("Later.", 1, 1),
        ("Do the job.", 0, 0),
    ]
    assert listed[1]["cost_usd"] == 1
    assert len(history.json("sessions", "--all")["sessions"]) == 3
    assert "Later." in history.run("sessions").stdout


@pytest.mark.parametrize(("by", "keys"), [("type", 2), ("model", 2), ("depth", 2), ("session", 3), ("day", 2)])
def test_every_grouping_adds_up_to_the_total(history, by, keys):
    usage = history.json("usage", "--all", "--by", by)
    assert (len(usage["rows"]), usage["total"]["requests"]) == (keys, 5)
    assert sum(row["cost_usd"] for row in usage["rows"]) == pytest.approx(usage["total"]["cost_usd"])
    assert "total" in history.run("usage", "--by", by).stdout


def test_since_cuts_at_the_local_day(history):
    last = history.json("usage", "--all", "--by", "day")["rows"][-1]
    assert history.json("usage", "--all", "--since", last["key"])["total"]["requests"] == last["requests"] == 3


def test_agents_whose_main_transcript_is_gone_still_count(history):
    history.configure("history = false")
    total = history.json("usage", "--all")["total"]["requests"]
    next(history.config.glob("projects/*/*/subagents")).parent.with_suffix(".jsonl").unlink()
    assert history.json("usage", "--all")["total"]["requests"] == total - 2


@pytest.mark.parametrize("folder", ["", ".claude/worktrees/w"])
def test_a_branch_is_marked_and_its_history_counted_once(stage, folder):
    child = stage.main.spawn("worker", "before", "Work.")
    spend(child, 2)
    spend(stage.main.collect(child), 1)
    branch, main = stage.session("Go on.", START + 100, seed=1, project=stage.project / folder)
    copied = [write._replace(path=branch.transcript) for write in stage.script.pending if write.path == stage.main.path]
    branch.pending += copied
    spend(main, 4)
    stage.main.wait(500).hear("The first one goes on too.")
    spend(stage.main, 8)
    stage.script.play()
    branch.play()
    origin, fork = stage.json("sessions")["sessions"]
    assert (origin["branched_from"], fork["branched_from"], fork["cost_usd"]) == (None, origin["id"], 4)
    assert stage.json("usage")["total"]["cost_usd"] == pytest.approx(origin["cost_usd"] + 4)
    session = stage.open(branch)
    assert (session.main.subtree.cost, session.main.subtree.lower_bound) == (4, False)
    assert named(session, "before").inherited
    assert stage.open(stage.script).inheritance is None


def test_a_branch_knows_how_an_agent_ended_in_its_origin(stage):
    child = stage.main.spawn("worker", "child", "Work.", background=True)
    stage.main.answer("Started.")
    branch, main = stage.session("Go on.", START + 10, seed=1)
    branch.pending += [w._replace(path=branch.transcript) for w in stage.script.pending if w.path == stage.main.path]
    main.wait(20).answer("Done.")
    stage.main.collect(child.wait(50).answer("Done.")).answer("Done.")
    for script in (stage.script, branch):
        script.play()
    assert statuses(stage.open(branch)) == {"main": "done", "child": "done"}


def test_one_session_under_two_projects_is_one_session(stage):
    spend(stage.main, 1)
    stage.script.play()
    stage.main.path = stage.config / "projects" / "-a-worktree" / stage.main.path.name
    spend(stage.main, 2)
    stage.script.play()
    assert [each["cost_usd"] for each in stage.json("sessions", "--all")["sessions"]] == [3]
    assert stage.json("tree")["agents"][0]["cost_usd"] == 3
