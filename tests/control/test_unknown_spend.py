"""Under a cap, no agent starts while the session's spend cannot be known."""

import json

import pytest

from agenttop.claude import persistence
from agenttop.control.guard.hook import answer_to
from agenttop.control.session_reading import SessionReading
from agenttop.model.guard import Guard

CAP = Guard(max_cost=5)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(persistence, "_PATIENCE_SECONDS", 0)


def ask(stage, guard=CAP, tool="Agent", **fields):
    """Return the reason for a refusal, and what the user is told."""
    event = {"transcript_path": str(stage.script.transcript), "cwd": str(stage.project), "tool_name": tool, **fields}
    faults = []
    answer = answer_to(guard, json.dumps(event).encode(), faults)
    return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason", ""), " ".join(faults)


@pytest.mark.parametrize("guard", [CAP, Guard(max_branch_cost=5)])
@pytest.mark.parametrize("tool", ["Agent", "Workflow", "SendMessage"])
def test_with_no_transcript_a_spawn_is_refused_and_both_are_told_why(stage, impatient, guard, tool):
    for words in ask(stage, guard, tool):
        assert "--no-session-persistence" in words


def test_with_no_transcript_all_else_goes_on(stage, impatient):
    stage.write(".claude/skills/audit/SKILL.md", "---\ncontext: fork\n---\nAudit.")
    assert ask(stage, tool="Skill", tool_input={"skill": "audit"})[0]
    assert ask(stage, tool="Skill", tool_input={"skill": "style"}) == ("", "")
    assert ask(stage, tool="Bash") == ("", "")
    assert ask(stage, Guard(max_depth=2)) == ("", "")


def test_a_first_spawn_waits_for_a_transcript_that_is_late(stage, monkeypatch):
    monkeypatch.setattr(persistence.time, "sleep", lambda _: stage.script.play())
    assert not stage.script.transcript.exists()
    assert ask(stage) == ("", "")


def test_an_agents_own_file_shows_that_the_session_is_written(stage, impatient):
    child = stage.main.spawn("worker", "a", "a")
    stage.script.play()
    stage.script.transcript.unlink()
    assert ask(stage, agent_id=child.id) == ("", "")
    child.path.unlink()
    assert "cannot be known" in ask(stage, agent_id=child.id)[0]


def test_a_resumed_session_whose_transcript_no_longer_grows(stage, impatient):
    stage.script.play()
    ask(stage, hook_event_name="UserPromptSubmit", prompt_id="second")
    assert "cannot be known" in ask(stage, prompt_id="second")[0]
    assert ask(stage, prompt_id="first") == ("", "")
    stage.main.hear("Go on.")
    stage.script.play()
    assert ask(stage, prompt_id="second") == ("", "")


def test_a_reading_that_fails_refuses_spawns_and_nothing_else(stage, monkeypatch):
    stage.script.play()
    monkeypatch.setattr(SessionReading, "spending", lambda _: 1 / 0)
    assert "ZeroDivisionError" in ask(stage)[0]
    refusal, message = ask(stage, tool="Bash", agent_id="a1")
    assert not refusal
    assert "lets the call through" in message
