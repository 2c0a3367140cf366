"""Every command gives the same number of subagents: those that somebody spawned and that ran."""

from agenttop.demo.actor import Actor


def test_warm_ups_and_refused_spawns_are_counted_nowhere(stage):
    warm_up = Actor(stage.script, parent=stage.main)
    warm_up.hear("Warmup")
    warm_up.answer("Ready.")
    stage.main.be_refused("worker", "Blocked", "Go.", "A hook says no.")
    for name in ("One", "Two"):
        stage.main.collect(stage.main.spawn("worker", name, f"Do {name}.").answer("Done."))
    stage.main.answer("Done.").close()
    assert [agent["kind"] for agent in stage.agents().values()].count("warm-up") == 1
    session = stage.script.session

    tree = stage.run("tree").stdout
    assert "· 2 subagents ·" in tree
    assert "depth 1 ⊘1 ✓2" in tree
    assert "2 subagents" in stage.run("check", "--max-agents", "2").stderr
    assert stage.run("check", "--max-agents", "1").exit_code == 1
    assert stage.json("sessions")["sessions"][0]["agents"] == 2
    assert stage.json("diff", session, session)["a"]["agents"] == 2
    report = stage.run("export", "--format", "markdown").stdout
    assert "· 2 subagents ·" in report
    assert "| `worker` | 2 |" in report
