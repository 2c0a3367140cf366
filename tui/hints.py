"""Which keys the main screen's bottom line offers."""

from __future__ import annotations

from agenttop.text import words
from agenttop.tui import keys
from agenttop.widgets.key_bar import Hint, KeyBar
from agenttop.widgets.tabs import TABS
from agenttop.widgets.view_state import FIRST_TAB, Bound, ViewState


class HintBar(KeyBar, Bound):
    def watch_state(self, state: ViewState) -> None:
        self.update(hints_for(state))


def hints_for(state: ViewState) -> list[Hint]:
    labels = {"external": "edit"} if state.file_to_edit else {}
    tabs = [name for name in TABS if name != FIRST_TAB]
    if (frame := state.frame) is None:
        ids = []
    elif state.report:
        ids = ["open", "toggle", "regroup", "next_pane", "back", "next", "external"]
        labels["external"] = "edit"
    elif state.find.query:
        ids = ["find", "next_match", "previous_match", "back"]
        labels |= {"find": f"{state.find.query[:20]}: {state.found}", "back": "clear"}
    elif state.focus == "activity":
        ids = ["open", "back", "find", "copy", "external"]
    elif state.focus == "text":
        ids = ["back", "find", "copy", "external", *([] if state.at_types else tabs)]
    elif frame.replay:
        ids = ["play", "step_on", "step_back", "seek_on", "seek_back", "replay"]
        labels["play"] = "pause" if state.playing else "play"
    elif state.at_types:
        ids = ["next_pane", "toggle", "open", "external", "sessions"]
    else:
        ids = ["problem"] * bool(frame.problems or frame.noted) + ["timeline"] * bool(frame.timeline)
        ids += ["profile", *tabs]
        ids += ["find", "by_depth", "open", "sort", *["timeline"] * (not frame.timeline), "sessions", "next_pane"]
        walk = (len(frame.problems), "problem") if frame.problems else (len(frame.noted), "note")
        labels |= {"problem": words.plural(*walk), "timeline": "tree" if frame.timeline else "timeline"}
    return keys.hints(*ids, "help", "quit", **labels)
