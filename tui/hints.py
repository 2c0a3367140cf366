"""Which keys the main screen's bottom line offers."""

from __future__ import annotations

from dataclasses import dataclass, field

from agenttop.live.frame import Frame
from agenttop.model.agent import ACTIVE
from agenttop.text import words
from agenttop.tui import keys
from agenttop.tui.reports.table import REPORTS
from agenttop.widgets.key_bar import Hint, KeyBar
from agenttop.widgets.tabs import TABS
from agenttop.widgets.view_state import FIRST_TAB, Bound, OpenReport, ViewState

_OTHER_TABS = [name for name in TABS if name != FIRST_TAB]
_MOST_QUERY_CHARS = 20
_MOST_MAIN_KEYS = 12
_MAIN_KEYS_IN_TREE = (
    *("open", "back", "toggle", "next_pane", "prompt", "result"),
    *("activity", "profile", "problem", "find", "stop", "sessions"),
)
_MAIN_KEYS_ELSEWHERE = ("down", "up", "back", "next_pane", "problem", "sessions")


class HintBar(KeyBar, Bound):
    """The key bar of the main screen, which follows the view state."""

    def watch_state(self, state: ViewState) -> None:
        self.update(hints_for(state))


@dataclass
class _Offer:
    """Ids of keys, the most useful first, and the labels that differ from those in the table of keys."""

    ids: list[str]
    labels: dict[str, str] = field(default_factory=dict)


def hints_for(state: ViewState) -> list[Hint]:
    offer = _offer_for(state)
    if state.file_to_edit:
        offer.labels.setdefault("external", "edit")
    if state.frame and state.frame.replay and "replay" not in offer.ids:
        offer.ids.insert(1, "step_on")
        offer.ids.insert(2, "replay")
    return keys.hints(*offer.ids, "help", "quit", **offer.labels)


def main_key_ids(state: ViewState) -> list[str]:
    """Return the keys that the help opens on: at most a dozen, for the pane that has the focus."""
    in_plain_tree = state.focus == "agents" and not (state.at_types or state.find.query or state.replay_at is not None)
    if in_plain_tree:
        return list(_MAIN_KEYS_IN_TREE)
    ids = dict.fromkeys([*_offer_for(state).ids, *_MAIN_KEYS_ELSEWHERE])
    return list(ids)[:_MOST_MAIN_KEYS]


def _offer_for(state: ViewState) -> _Offer:
    if state.frame is None:
        return _Offer([])
    if state.report:
        return _in_report(state.report)
    if state.find.query:
        labels = {"find": f"{state.find.query[:_MOST_QUERY_CHARS]}: {state.found}", "back": "clear"}
        return _Offer(["find", "next_match", "matches", "trace", "back", "previous_match"], labels)
    if state.focus == "feed":
        return _Offer(["open", "next_pane", "back"])
    if state.focus == "activity":
        return _Offer(["open", "back", "whole", "find", "copy", "external"])
    if state.focus == "text":
        return _in_text(state)
    if state.frame.replay:
        labels = {"play": "pause" if state.playing else "play"}
        return _Offer(["play", "step_on", "step_back", "seek_on", "seek_back", "replay"], labels)
    if state.at_types:
        return _in_types(state.frame)
    return _in_tree(state, state.frame)


def _in_report(report: OpenReport) -> _Offer:
    entry = REPORTS[report.name]
    ids = ["open", *entry.key_ids, "back"]
    labels = {"external": entry.external_label}
    if not report.phrase:
        ids.append("next")
        labels["next"] = "next agent"
        labels["open"] = entry.open_label
    ids.append("external")
    return _Offer(ids, labels)


def _in_types(frame: Frame) -> _Offer:
    offer = _Offer(["next_pane", "toggle", "open", "external", "sessions"])
    if frame.faulty_types:
        offer.ids.insert(0, "problem")
        offer.labels["problem"] = "next problem"
    return offer


def _in_text(state: ViewState) -> _Offer:
    ids = ["back"]
    if state.open_step is not None:
        ids += ["previous", "next"]
    if state.tab == "result":
        ids.append("trace")
    ids += ["find", "copy", "external"]
    if not state.at_types:
        ids += _OTHER_TABS
    return _Offer(ids)


def _in_tree(state: ViewState, frame: Frame) -> _Offer:
    ids = []
    labels = {}
    if problem_label := _problem_label(frame):
        ids.append("problem")
        labels["problem"] = problem_label
    if frame.timeline:
        ids.append("timeline")
        labels["timeline"] = "tree"
    ids.append("profile")
    if frame.session and frame.session.main.status in ACTIVE:
        ids.append("follow")
    if _offers_stop(state, frame):
        ids.append("stop")
    if state.tab == "result":
        ids.append("trace")
    ids += [*_OTHER_TABS, "files", "find", "by_depth", "open", "sort"]
    if not frame.timeline:
        ids.append("timeline")
    ids += ["sessions", "next_pane", "hide_types"]
    return _Offer(ids, labels)


def _offers_stop(state: ViewState, frame: Frame) -> bool:
    """`x` is offered on any subagent at work, and with a guard or the plugin for as long as the session works."""
    agent = state.agent
    if agent and agent.parent and agent.status in ACTIVE:
        return True
    is_at_work = frame.session is not None and frame.session.main.status in ACTIVE
    return is_at_work and (frame.plugin_obeys or bool(frame.graph.catalog.settings.hooks))


def _problem_label(frame: Frame) -> str | None:
    """Say what `!` would go to first, if anything."""
    if frame.problems:
        return words.plural(len(frame.problems), "problem")
    if frame.faulty_types:
        return words.plural(len(frame.faulty_types), "faulty file")
    if frame.noted:
        return words.plural(len(frame.noted), "note")
    if frame.session and any(agent.work.failed_calls for agent in frame.session.agents.values()):
        return "failed calls"
    return None
