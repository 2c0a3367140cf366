"""What agenttop says of an agent after the guard has stopped it."""

import pytest
from helpers import notify

REASON = "agenttop guard: the user ordered this work to stop."


@pytest.fixture
def woken(stage):
    """This agent was stopped, and then woken by its child's end."""
    lead = stage.main.spawn("worker", "Lead", "Lead.")
    child = lead.spawn("worker", "Child", "Help.", background=True)
    for _ in range(3):
        lead.use("Bash", "make: no rule for deploy", error=True, command="make deploy")
    lead.be_halted("Bash", REASON, command="make deploy")
    child.answer("Helped.")
    lead.now = max(lead.now, child.now) + 1
    return notify(lead, child.id)


@pytest.mark.parametrize("hands_back", [True, False])
def test_one_that_only_reports_afterwards_is_stopped(stage, woken, hands_back):
    if hands_back:
        woken.use("SubagentHandback", "Delivered.", message="I did not finish.")
    stage.main.collect(woken.answer("I did not finish."))
    lead = stage.agents()["Lead"]
    assert (lead["status"], lead["reason"]) == ("stopped", f"a hook stopped it: {REASON}")
    assert lead["result"] == "I did not finish."


def test_one_that_works_on_once_the_order_is_lifted_is_done(stage, woken):
    stage.main.collect(woken.use("Bash", "Deployed.", command="make release").answer("Finished."))
    assert stage.agents()["Lead"]["status"] == "done"


@pytest.mark.parametrize("more_refusals", [0, 3])
def test_its_loop_is_told_by_the_real_error(stage, woken, more_refusals):
    for _ in range(more_refusals):
        woken.be_halted("Bash", REASON, command="make deploy")
    message = stage.findings()["looping"]["message"]
    assert "failed 3 times with nothing changed in between: make: no rule for deploy" in message


def test_to_repeat_a_call_that_the_guard_refuses_is_still_a_loop(stage):
    for _ in range(3):
        stage.main.use("Workflow", "PreToolUse:Workflow hook error: agenttop guard: no.", error=True, script="x")
    assert "agenttop guard: no" in stage.findings()["looping"]["message"]
