"""The simulated prompt cache remembers which starts of a prompt were sent, and when."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

LIFETIMES = {"5m": 300, "1h": 3600}


class _Use(NamedTuple):
    """One use keeps so many tokens cached for a stretch of time."""

    since: float
    until: float
    tokens: int


class PromptCache:
    """Actors are scripted out of time's order, so every use is kept. One scripted later warms no earlier actor."""

    def __init__(self) -> None:
        self._uses: defaultdict[Hashable, list[_Use]] = defaultdict(list)

    def send(self, at: float, lifetime: str, starts: Sequence[tuple[Hashable, int]]) -> int:
        """`starts` names ever longer starts of one prompt, with their tokens. Returns how many were still cached."""
        found = 0
        for name, tokens in starts:
            uses = self._uses[name]
            for use in reversed(uses):
                if use.since <= at <= use.until:
                    found = max(found, use.tokens)
                    break
            uses.append(_Use(at, at + LIFETIMES[lifetime], tokens))
        return found
