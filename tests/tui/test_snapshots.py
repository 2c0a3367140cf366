"""`make snapshots` accepts a change."""

import pytest
from helpers import START
from layout_stories import delegate, work_alone

from agenttop.tui.app import AgentTop
from scripts.still import demo_at, press

SMALL, USUAL, LARGE = (50, 15), (80, 24), (160, 45)
# Seconds into the demo, size, keys.
VIEWS = {
    "usual": (24, USUAL, ""),
    "small": (24, SMALL, "j j j"),
    "small-types": (24, SMALL, "tab j j"),
    "large": (24, LARGE, "j j j j j j j"),
    "stacked": (24, (60, 40), "j j j"),
    "asking": (42, USUAL, "j j j"),
    "folded": (24, USUAL, "j j j space j space"),
    "by-depth": (24, USUAL, "d"),
    "types": (24, USUAL, "tab j j"),
    "overview": (80, USUAL, "j j j j j j j enter"),
    "prompt": (80, USUAL, "j p"),
    "result": (80, USUAL, "j r enter"),
    "activity": (42, USUAL, "j j j a enter"),
    "step": (80, USUAL, "j j j a enter k enter"),
    "tokens": (80, USUAL, "j j j t enter"),
    "tokens-small": (80, SMALL, "j j j t enter"),
    "problem": (80, USUAL, "exclamation_mark"),
    "shape": (80, USUAL, "j enter"),
    "find-typing": (80, USUAL, "slash f a i l e d"),
    "find-in-a-call": (80, USUAL, "slash p o o l enter n n n"),
    "find-in-text": (80, USUAL, "j r enter slash e m a i l enter n"),
    "sorted": (80, USUAL, "c"),
    "timeline": (80, USUAL, "w j j j"),
    "timeline-live": (24, USUAL, "w"),
    "replay": (80, USUAL, "R greater_than_sign greater_than_sign greater_than_sign full_stop"),
    "profile": (80, USUAL, "dollar_sign"),
    "profile-small": (80, SMALL, "dollar_sign"),
    "profile-large": (80, LARGE, "j dollar_sign"),
    "profile-by-file": (80, USUAL, "dollar_sign b b b b l"),
    "files": (80, USUAL, "F"),
    "files-large": (80, LARGE, "F l j"),
    "trace": (80, USUAL, "slash 2 8 1 4 enter v"),
    "trace-large": (80, LARGE, "slash 2 8 1 4 enter v j"),
    "claims-to-trace": (80, USUAL, "G v"),
    "matches": (80, USUAL, "slash p o o l enter m"),
    "transcript": (80, USUAL, "j j j A"),
    "transcript-large": (80, LARGE, "j j j A"),
    "no-types": (24, USUAL, "z"),
    "board-small": (42, SMALL, "s"),
    "board-large": (42, LARGE, "s"),
    "sessions": (42, USUAL, "s"),
    "help": (24, USUAL, "question_mark"),
    "light": (24, USUAL, "T"),
    "terminal": (24, USUAL, "T T"),
}


def keys(text):
    return lambda pilot: press(pilot, *text.split())


@pytest.mark.parametrize("view", VIEWS)
def test_demo(snap_compare, scratch_home, view):
    seconds, size, pressed = VIEWS[view]
    assert snap_compare(demo_at(scratch_home, seconds), terminal_size=size, run_before=keys(pressed))


def test_empty(snap_compare, stage):
    stage.define("lead", tools="Agent(worker)")
    stage.define("worker", tools="Read")
    assert snap_compare(AgentTop(stage.world(START), stage.home / "preferences"), run_before=keys(""))


@pytest.mark.parametrize("pressed", ["tab j", "tab G l j enter"], ids=["type", "skipped-file"])
def test_lint(snap_compare, stage, pressed):
    stage.define("lead", tools="Agent(worker, serch, Plan)", model="sonet")
    stage.define("worker", tools="Agent(lead, search)")
    stage.define("search", allowedTools="Read")
    stage.define("search", stage.home)
    stage.write(".claude/agents/draft.md", "---\nname: draft\n---\n")
    stage.write(".claude/settings.json", {"permissions": {"deny": ["Agent(Plan)"]}})
    stage.main.spawn("lead", "Lead the work", "Lead.").use("Read", file_path="a.py")
    assert snap_compare(stage.app(), run_before=keys(pressed))


def test_guard(snap_compare, stage):
    stage.run("guard", "install", "--allowlists", "--max-depth", "2", "--max-agents", "1", "--max-cost", "5")
    lead = stage.main.spawn("lead", "Lead the work", "Lead.")
    reason = "PreToolUse:Agent hook error: agenttop guard: this session has reached its limit on subagents, 1."
    lead.be_refused("worker", "One more helper", "Help.", reason)
    assert snap_compare(stage.app(), run_before=keys("exclamation_mark"))


@pytest.mark.parametrize("size", [USUAL, LARGE], ids=["usual", "large"])
@pytest.mark.parametrize("subagents", [0, 2, 40])
def test_room(snap_compare, stage, subagents, size):
    work_alone(stage)
    delegate(stage, subagents)
    assert snap_compare(stage.app(seconds=300), terminal_size=size, run_before=keys(""))
