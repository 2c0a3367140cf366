"""Which sessions a project lists, and what they are called."""

import pytest
from helpers import START

REMINDER = "<system-reminder>\nIt is Monday.\n</system-reminder>"


def titles(stage):
    return [session["title"] for session in stage.json("sessions")["sessions"]]


@pytest.mark.parametrize(
    "prompt",
    [
        f"{REMINDER}\n{REMINDER}\n\nSort the shelves",
        "<ide_opened_file>a.py is open.</ide_opened_file>\nSort the shelves",
        f"{REMINDER}\nSort the shelves\n{REMINDER}",
        "Implement the following plan:\n\n# Sort the shelves\n\n## Context\nThey are a mess.",
    ],
)
def test_a_title_is_the_task_without_claude_codes_framing(stage, prompt):
    script, main = stage.session(prompt, seed=1)
    main.answer("Done.")
    script.play()
    assert titles(stage) == ["Sort the shelves"]


def test_a_session_that_moved_away_is_listed_where_it_began(stage):
    stage.main.answer("Done.")
    stage.script.play()
    script, _ = stage.session("Another project.", START, 1, stage.home / "other")
    script.play()
    stage.script.transcript.rename(script.transcript.with_name(stage.script.transcript.name))
    assert titles(stage) == titles(stage) == ["Do the job."]


def test_everyday_rows_are_known(stage):
    for kind in ("file-history-delta", "relocated", "worktree-state", "bridge-session", "never-seen"):
        stage.main.row(kind)
    for kind in ("file", "diagnostics", "command_permissions", "hook_non_blocking_error"):
        stage.main.row("attachment", attachment={"type": kind})
    stage.script.play()
    assert stage.json("tree")["session"]["unknown"] == {"never-seen": 1}
