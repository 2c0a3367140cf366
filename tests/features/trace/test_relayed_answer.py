"""Older releases relay a child's calls in its parent's file, and leave its answer out."""

import json

import pytest
from helpers import rewrite

PHRASE = "the cellar holds 812 crates"


def relay_all_but_the_answer(stage, child):
    writes = [write for write in stage.script.pending if write.path == child.path]
    for row in (json.loads(write.data) for write in writes):
        if row["type"] == "assistant" and row["message"]["content"][0]["type"] != "tool_use":
            continue
        data = {"type": "agent_progress", "agentId": child.id, "message": row}
        stage.main.row("progress", data=data, parentToolUseID=child.call_id)
    rewrite(stage.script, lambda path, row: None if "subagents" in path.parts else (path, row))


@pytest.mark.parametrize(("read", "source"), [(PHRASE, "tool"), ("The cellar is dry.", "model")])
def test_the_parents_copy_stands_for_the_childs_answer(stage, read, source):
    child = stage.main.spawn("worker", "Count", "Count them.").use("Read", read, file_path="cellar.txt")
    child.answer(f"I found that {PHRASE}.")
    relay_all_but_the_answer(stage, child)
    stage.main.collect(child).answer(f"So {PHRASE}.")
    stage.script.play()
    (chain,) = stage.json("trace", PHRASE)["chains"]
    assert (chain["origin"]["source"], chain["origin"]["agent"]) == (source, child.id)
    assert [(hop["agent"], hop["via"]) for hop in chain["hops"]] == [(child.id, source), ("main", "result")]
