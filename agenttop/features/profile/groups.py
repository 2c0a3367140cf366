"""One set of samples, regrouped any way."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import Literal, get_args

from agenttop.model.entry import Entry
from agenttop.model.profile import Sample
from agenttop.model.session import Session

Grouping = Literal["cause", "agent", "type", "tool", "file", "turn"]
Level = Literal[Grouping, "part", "session"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
# What each grouping unfolds into. Below the last lie the samples.
LEVELS: dict[Grouping, tuple[Level, ...]] = {
    "cause": ("cause", "part"),
    "agent": ("agent", "cause"),
    "type": ("type", "cause", "part"),
    "tool": ("tool",),
    "file": ("file",),
    "turn": ("turn", "cause", "part"),
}

Placed = tuple[Session, Sample]


def cost_of(samples: Iterable[Placed]) -> float:
    return sum([sample.cost for _, sample in samples])


def grouped(samples: Iterable[Placed], level: Level) -> list[tuple[object, list[Placed]]]:
    """The costliest first, but turns in their order. The key None holds what has no such thing as a tool or file."""
    key_of, groups = _key_of(level), dict[object, list[Placed]]()
    for placed in samples:
        groups.setdefault(key_of(*placed), []).append(placed)
    if level == "turn":
        return sorted(groups.items(), key=lambda pair: pair[0].at if isinstance(pair[0], Entry) else float("inf"))
    return sorted(groups.items(), key=lambda pair: (pair[0] is None, -cost_of(pair[1])))


def _key_of(level: Level) -> Callable[[Session, Sample], object]:
    keys: dict[Level, Callable[[Session, Sample], object]] = {
        "cause": lambda _, sample: sample.cause,
        "part": lambda _, sample: sample.part or None,
        "session": lambda session, _: session.path,
        "agent": lambda session, sample: (session.path, sample.agent),
        "type": lambda session, sample: session.agents[sample.agent].type or "unknown",
        "tool": lambda _, sample: sample.entry.name or None if sample.call and sample.entry else None,
        "file": lambda _, sample: sample.path or None,
        "turn": _Turns().of,
    }
    return keys[level]


class _Turns:
    """The user's message that led to a sample. The main conversation's set-up serves them all, and is in none."""

    def __init__(self) -> None:
        self._messages: dict[str, tuple[list[float], list[Entry]]] = {}

    def of(self, session: Session, sample: Sample) -> Entry | None:
        if session.path not in self._messages:
            entries = session.main.work.trail.entries
            typed = [entry for entry in entries if entry.kind in ("message", "command") and not entry.note]
            typed.sort(key=lambda entry: entry.at)
            self._messages[session.path] = [entry.at for entry in typed], typed
        times, typed = self._messages[session.path]
        agent = session.agents[sample.agent]
        if not typed or (agent.parent is None and sample.cause == "setup"):
            return None
        at = session.path_to(agent)[1].started if agent.parent else sample.at
        return typed[max(0, bisect_right(times, at or sample.at) - 1)]
