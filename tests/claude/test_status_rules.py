"""Each rule of the judge has a story that comes out right with it, and wrong without."""

import pytest
from helpers import START, named, notify, respond

from agenttop.claude.transcripts import evidence, status
from agenttop.demo.actor import Actor

LISTS = (status.RULES, evidence.SOURCES, evidence.SIGNS_OF_AN_ENDED_TURN)
STORIES = {}


def story(expected, who="child", seconds=60):
    """Named after its rule. A session is live at 60 seconds, and dead at 5,000."""

    def register(write):
        STORIES[write.__name__] = write, who, seconds, expected
        return write

    return register


def child_of(parent, background=False, name="child"):
    return parent.spawn("worker", name, f"Be {name}.", background=background)


def launch_workflow(stage):
    launched = {"status": "async_launched", "runId": "wf_1", "taskId": "w1"}
    stage.main.finish(stage.main.begin("Workflow"), "Launched", toolUseResult=launched)
    stage.main.answer("Running.")


@story("done", seconds=5000)
def went_on_in_another_session(stage):
    child = child_of(stage.main, background=True)
    later, _ = stage.session("Next.", START + 9, seed=1)
    child.path = later.transcript.with_suffix("") / "subagents" / child.path.name
    child.wait(20).answer("Done.")
    later.play()


@story("refused")
def never_started(stage):
    stage.main.be_refused("ghost", "child", "Haunt.", "not found")


@story("failed")
def ended_on_an_api_error(stage):
    child_of(stage.main).fail("API Error")


@story("stopped")
def cut_short_in_its_own_file(stage):
    child_of(stage.main).interrupt()


@story("stopped")
def parent_was_told_of_a_bad_end(stage):
    notify(stage.main, child_of(stage.main, background=True).id, status="killed")


@story("stopped")
def stopped_with_its_parent(stage):
    parent = child_of(stage.main, name="parent")
    child_of(parent)
    parent.wait(5).interrupt()


@story("running", who="main")
def on_a_call_of_its_own(stage):
    child_of(stage.main)
    stage.main.begin("Bash", command="make")


@story("waiting", who="main")
def inside_a_spawn_call(stage):
    child_of(stage.main)


@story("running")
def on_a_request(stage):
    child_of(stage.main)


@story("waiting", who="main")
def children_are_at_work(stage):
    child_of(stage.main, background=True)
    stage.main.answer("Started.")


@story("waiting")
def paused_for_its_background_work(stage):
    child = child_of(stage.main, background=True).answer("Under way.")
    notify(stage.main.wait(5), child.id, summary="It is waiting on its own background work")


@story("waiting", who="main")
def its_workflow_is_open(stage):
    launch_workflow(stage)


@story("idle", who="main")
def between_turns(stage):
    stage.main.answer("Done.")


@story("lost", who="main", seconds=5000)
def waited_for_a_lost_child(stage):
    children_are_at_work(stage)


@story("waiting")
def about_to_be_woken(stage):
    child = child_of(stage.main, background=True)
    child_of(child, background=True, name="grandchild").wait(5).answer("Done.")
    child.answer("Waiting.")


@story("done")
def call_returned(stage):
    stage.main.collect(child_of(stage.main))


@story("done")
def notification_came(stage):
    stage.main.collect(child_of(stage.main, background=True))


@story("stopped", who="Step.")
def its_workflow_ended(stage):
    launch_workflow(stage)
    step = Actor(stage.script, parent=stage.main)
    step.path = step.path.parent / "workflows" / "wf_1" / step.path.name
    step.hear("Step.")
    notify(stage.main.wait(5), "w1", status="failed")


@story("done")
def its_file_says_so(stage):
    child_of(stage.main).answer("Done.")


@story("done")
def its_parent_was_told(stage):
    call_returned(stage)


@story("stopped")
def only_reported_after_a_hook_stopped_it(stage):
    halted = stage.main.spawn("worker", "child", "Work.").be_halted("Bash", "No more.")
    stage.main.collect(notify(halted, "a-shell").answer("I was stopped."))


@story("idle", who="main")
def nothing_was_asked_yet(stage):
    stage.script.pending.clear()
    stage.main.hear("<command-name>/model</command-name>")


@story("idle", who="main")
def the_registry_says_idle(stage):
    stage.script.register(START + 5, "idle")


@story("idle", who="main")
def the_session_was_resumed_since(stage):
    stage.script.start = START + 30
    stage.script.register(START + 30, "busy")


@story("idle")
def a_teammate_has_no_file_to_go_by(stage):
    spawned = {"status": "teammate_spawned", "agentId": "ann@crew"}
    stage.main.finish(stage.main.begin("Agent", description="child"), "Spawned", toolUseResult=spawned)


@story("done", who="Warm-up", seconds=5)
def a_warm_up_spoke(stage):
    warm_up = Actor(stage.script, parent=stage.main)
    warm_up.hear("Warmup")
    respond(warm_up, stop=None)


@story("idle", who="main")
def its_last_word_has_settled(stage):
    respond(stage.main, stop=None)


@pytest.mark.parametrize(("rules", "rule"), [pytest.param(each, r, id=r.__name__) for each in LISTS for r in each])
def test_a_story_needs_its_rule(stage, rules, rule):
    write, who, seconds, expected = STORIES[rule.__name__]
    write(stage)
    assert named(stage.live(seconds), who).status == expected
    place = rules.index(rule)
    rules.remove(rule)
    try:
        assert named(stage.live(seconds), who).status != expected
    finally:
        rules.insert(place, rule)
