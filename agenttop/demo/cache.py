"""The simulated prompt cache: which starts of a prompt were sent, and when."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence

LIFETIMES = {"5m": 300, "1h": 3600}


class PromptCache:
    """Actors are scripted out of time's order, so every use is kept. One scripted later warms no earlier actor."""

    def __init__(self) -> None:
        self._kept: defaultdict[Hashable, list[tuple[float, float, int]]] = defaultdict(list)

    def send(self, at: float, lifetime: str, starts: Sequence[tuple[Hashable, int]]) -> int:
        """`starts` names ever longer starts of one prompt, with their tokens. Returns how many were still cached."""
        found = 0
        for name, tokens in starts:
            uses = self._kept[name]
            found = max(found, next((size for since, until, size in reversed(uses) if since <= at <= until), 0))
            uses.append((at, at + LIFETIMES[lifetime], tokens))
        return found
