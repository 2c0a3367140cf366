"""This module groups samples by cause, agent, type, tool, file or turn."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable
from math import inf
from operator import attrgetter
from typing import Literal, NamedTuple, get_args

from agenttop.model.agent import Agent
from agenttop.model.entry import Entry
from agenttop.model.profile import Sample
from agenttop.model.session import Session

ScreenGrouping = Literal["cause", "agent", "type", "tool", "file", "turn"]
Grouping = Literal[ScreenGrouping, "session", "branch"]
Level = Literal[Grouping, "part"]
GROUPINGS: tuple[Grouping, ...] = get_args(ScreenGrouping)
COMMAND_GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
# What each grouping unfolds into. Below the last lie the samples.
LEVELS: dict[Grouping, tuple[Level, ...]] = {
    "cause": ("cause", "part"),
    "agent": ("agent", "cause"),
    "type": ("type", "cause", "part"),
    "tool": ("tool",),
    "file": ("file",),
    "turn": ("turn", "cause", "part"),
    "session": ("session", "branch", "type"),
    "branch": ("branch", "type"),
}

SessionSample = tuple[Session, Sample]  # A sample, with the session that it is from.


def cost_of(samples: Iterable[SessionSample]) -> float:
    return sum([sample.cost for _, sample in samples])


def agent_count(samples: Iterable[SessionSample]) -> int:
    return len({(id(session), sample.agent) for session, sample in samples})


def type_name(session: Session, sample: Sample) -> str:
    return session.agents[sample.agent].type or "unknown"


def branch_of(session: Session, sample: Sample) -> Agent:
    """Return the main conversation's child at or above the sample's agent, or the main conversation for its own."""
    return session.path_to(session.agents[sample.agent])[:2][-1]


class Group(NamedTuple):
    """A group is the samples with one key. The key None holds those that have no such thing as a tool or a file."""

    key: object
    samples: list[SessionSample]


def grouped(samples: Iterable[SessionSample], level: Level) -> list[Group]:
    """Return the groups with the costliest first, but turns in their order. The key None comes last."""
    key_of = _key_function(level)
    by_key: dict[object, list[SessionSample]] = {}
    for placed in samples:
        by_key.setdefault(key_of(*placed), []).append(placed)
    groups = [Group(key, members) for key, members in by_key.items()]
    if level == "turn":
        return sorted(groups, key=lambda group: group.key.at if isinstance(group.key, Entry) else inf)
    return sorted(groups, key=lambda group: (group.key is None, -cost_of(group.samples)))


def _key_function(level: Level) -> Callable[[Session, Sample], object]:
    functions: dict[Level, Callable[[Session, Sample], object]] = {
        "cause": lambda _, sample: sample.cause,
        "part": lambda _, sample: sample.part or None,
        "session": lambda session, _: session.path,
        "agent": lambda session, sample: (session.path, sample.agent),
        "branch": lambda session, sample: (session.path, branch_of(session, sample).id),
        "type": type_name,
        "tool": lambda _, sample: _tool_name(sample),
        "file": lambda _, sample: sample.path or None,
        "turn": _UserTurns().message_behind,
    }
    return functions[level]


def _tool_name(sample: Sample) -> str | None:
    if sample.entry and sample.call:
        return sample.entry.name or None
    return None


class _UserTurns:
    """This finds the user's message that led to a sample, and remembers each session's messages."""

    def __init__(self) -> None:
        self._messages: dict[str, list[Entry]] = {}

    def message_behind(self, session: Session, sample: Sample) -> Entry | None:
        if session.path not in self._messages:
            self._messages[session.path] = typed_messages(session)
        messages = self._messages[session.path]
        agent = session.agents[sample.agent]
        if not messages:
            return None
        if agent.parent is None and sample.cause == "setup":
            return None  # The main conversation's set-up serves all turns, and is in none.
        at = sample.at
        if agent.parent:  # All of a subtree's work belongs to the turn in which its top was spawned.
            at = session.path_to(agent)[1].started or sample.at
        return messages[max(0, bisect_right(messages, at, key=attrgetter("at")) - 1)]


def typed_messages(session: Session) -> list[Entry]:
    entries = session.main.work.trail.entries
    typed = [entry for entry in entries if entry.kind in ("message", "command") and not entry.note]
    return sorted(typed, key=attrgetter("at"))
