"""Which keys the main screen's bottom line offers."""

from __future__ import annotations

from agenttop.model.agent import ACTIVE
from agenttop.text import words
from agenttop.tui import keys
from agenttop.widgets.key_bar import Hint, KeyBar
from agenttop.widgets.tabs import TABS
from agenttop.widgets.view_state import FIRST_TAB, Bound, ViewState

_OF_REPORTS = {
    "profile": ["toggle", "regroup", "next_pane"],
    "files": ["toggle", "next_pane"],
    "trace": ["next_pane"],
    "matches": ["trace"],
}


class HintBar(KeyBar, Bound):
    def watch_state(self, state: ViewState) -> None:
        self.update(hints_for(state))


def hints_for(state: ViewState) -> list[Hint]:
    labels = {"external": "edit"} if state.file_to_edit else {}
    tabs = [name for name in TABS if name != FIRST_TAB]
    if (frame := state.frame) is None:
        ids = []
    elif report := state.report:
        ids = ["open", *_OF_REPORTS[report.name], "back", *["next"] * (not report.phrase), "external"]
        labels |= {"external": "edit" if report.name == "profile" else "pager", "next": "next agent"}
        labels |= {"open": "trace"} if report.name == "trace" and not report.phrase else {}
    elif state.find.query:
        ids = ["find", "next_match", "matches", "trace", "back", "previous_match"]
        labels |= {"find": f"{state.find.query[:20]}: {state.found}", "back": "clear"}
    elif state.focus == "feed":
        ids = ["open", "next_pane", "back"]
    elif state.focus == "activity":
        ids = ["open", "back", "whole", "find", "copy", "external"]
    elif state.focus == "text":
        ids = ["back", *["previous", "next"] * (state.open_step is not None), *["trace"] * (state.tab == "result")]
        ids += ["find", "copy", "external", *([] if state.at_types else tabs)]
    elif frame.replay:
        ids = ["play", "step_on", "step_back", "seek_on", "seek_back", "replay"]
        labels["play"] = "pause" if state.playing else "play"
    elif state.at_types:
        ids = ["next_pane", "toggle", "open", "external", "sessions"]
    else:
        agents = frame.session.agents.values() if frame.session else ()
        walk = (len(frame.problems), "problem") if frame.problems else (len(frame.noted), "note")
        has_failed = not walk[0] and any(agent.work.failed_calls for agent in agents)
        is_busy = frame.session is not None and frame.session.main.status in ACTIVE
        ids = ["problem"] * bool(walk[0] or has_failed) + ["timeline"] * bool(frame.timeline) + ["profile"]
        ids += [
            *["follow"] * is_busy,
            *["stop"] * (is_busy and bool(frame.graph.catalog.settings.hooks)),
            *["trace"] * (state.tab == "result"),
            *tabs,
            "files",
            "find",
            "by_depth",
            "open",
            "sort",
        ]
        ids += [*["timeline"] * (not frame.timeline), "sessions", "next_pane", "hide_types"]
        labels["problem"] = "failed calls" if has_failed else words.plural(*walk)
        labels["timeline"] = "tree" if frame.timeline else "timeline"
    if frame and frame.replay and "replay" not in ids:
        ids[1:1] = ["step_on", "replay"]
    return keys.hints(*ids, "help", "quit", **labels)
