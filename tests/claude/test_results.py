"""An agent's answer, wherever Claude Code puts it."""

import pytest
from helpers import drop_files, notify, rewrite

REPORT = "| a | b |\n|---|---|\n  List<int> && more"


@pytest.mark.parametrize("background", [True, False])
@pytest.mark.parametrize("has_file", [True, False])
def test_in_auto_mode_the_answer_is_what_was_handed_back(stage, background, has_file):
    child = stage.main.spawn("worker", "child", "Work.", background=background).say("Nearly there.").hand_back(REPORT)
    notify(child, "a-shell").answer("Nothing more to add.")
    child.last_word = REPORT
    stage.main.collect(child).answer("Done.")
    if not has_file:
        drop_files(stage)
    agent = stage.agents()["child"]
    assert (agent["status"], agent["result"]) == ("done", REPORT)


def test_a_refused_hand_back_is_no_answer_and_a_later_one_replaces_an_earlier(stage):
    child = stage.main.spawn("worker", "child", "Work.").hand_back("First.")
    child.hear("Again.")
    child.hand_back("Second.").hear("Once more.")
    child.use("SubagentHandback", "Denied.", error=True, message="Third.")
    assert stage.agents()["child"]["result"] == "Second."


def test_what_the_user_typed_is_shown_to_a_subagent_but_is_not_its_task(stage):
    child = stage.main.spawn("worker", "child", "Work.")
    shown = {"type": "queued_command", "prompt": "Do the job.", "isMeta": True, "forwardedIntent": {}}
    child.row("attachment", attachment=shown)
    stage.script.pending.insert(0, stage.script.pending.pop())
    rewrite(stage.script, lambda path, row: None if path.suffix == ".json" else (path, row))
    assert list(stage.agents()) == ["main", "child"]


def test_a_notification_is_unescaped_once_and_each_in_a_row_has_its_own_result(stage):
    first, second = (stage.main.spawn("worker", name, name, background=True) for name in "ab")
    one = "<task-notification><task-id>%s</task-id><status>completed</status><result>%s</result></task-notification>"
    stage.main.hear(one % (first.id, "a &lt; b &amp;&amp; &amp;lt; &copy") + "\n" + one % (second.id, "Two."))
    drop_files(stage)
    assert [agent["result"] for agent in stage.agents().values()][1:] == ["a < b && &lt; &copy", "Two."]


def test_a_persisted_answer_is_taken_whole(stage):
    child = stage.main.spawn("worker", "child", "Work.")
    details = {"status": "completed", "agentId": child.id, "content": [{"type": "text", "text": "All of it."}]}
    stage.main.finish(child.call_id, "<persisted-output>\nAll o\n</persisted-output>", toolUseResult=details)
    drop_files(stage)
    assert stage.agents()["child"]["result"] == "All of it."


def test_an_old_release_notifies_under_another_name_and_is_polled_for_the_answer(stage):
    child = stage.main.spawn("worker", "child", "Work.", background=True)
    stage.main.hear(
        f"<agent-notification><agent-id>{child.id}</agent-id><status>completed</status></agent-notification>"
    )
    poll = f"<retrieval_status>success</retrieval_status><task_id>{child.id}</task_id><status>completed</status>"
    stage.main.wait(500).use("TaskOutput", f"{poll}<output>\nIt is 42.\n</output>", task_id=child.id)
    drop_files(stage)
    agent = stage.agents()["child"]
    assert (agent["status"], agent["result"], agent["ended"]) == ("done", "It is 42.", agent["started"])


def test_a_title_counts_only_for_the_session_that_it_names(stage):
    stage.main.row("custom-title", customTitle="Ours")
    stage.main.row("custom-title", customTitle="Theirs", sessionId="another")
    stage.script.play()
    assert stage.json("sessions")["sessions"][0]["title"] == stage.json("tree")["session"]["title"] == "Ours"


@pytest.mark.parametrize("order", ["message name args", "name message args"])
def test_the_title_is_the_command_that_was_typed_and_not_what_it_stands_for(stage, order):
    stage.script.pending.clear()
    parts = {"message": "review", "name": "/review", "args": "orders.py"}
    stage.main.row("user", message={"content": "Some hidden context."}, isMeta=True)
    stage.main.hear("\n".join(f"<command-{part}>{parts[part]}</command-{part}>" for part in order.split()))
    stage.main.row("user", message={"content": "You are a reviewer."}, isMeta=True)
    stage.main.answer("Reviewed.").hear("Thanks.")
    stage.script.play()
    assert stage.json("tree")["session"]["title"] == "/review orders.py"
