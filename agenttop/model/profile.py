"""Dollars by cause."""

from collections.abc import Callable
from typing import Literal

from agenttop.model.entry import Entry
from agenttop.model.record import Record
from agenttop.model.text import Ref

Cause = Literal["setup", "prompt", "tool", "child", "output", "cache-miss", "compaction", "other"]
Why = Literal["expired", "model", "effort", "rewritten", "unknown"]

CAUSES: dict[Cause, str] = {
    "setup": "set-up",
    "prompt": "prompts",
    "tool": "tool results",
    "child": "children's results",
    "output": "output",
    "cache-miss": "cache misses",
    "compaction": "compaction",
    "other": "other",
}


class Preamble(Record, frozen=True, kw_only=True):
    """What a prompt starts with. Sizes are in characters."""

    tools: tuple[tuple[str, int], ...]
    system: int
    system_digest: int


class ProfileLookups(Record, frozen=True, kw_only=True):
    """What a profile has to look up in a transcript."""

    preamble: Callable[[Ref], Preamble | None]
    specimen: Callable[[Ref], bytes]  # From the midst of a long result.


class Miss(Record, frozen=True, kw_only=True):
    """A request that paid again for what the one before it had cached."""

    agent: str
    request: str
    since: float  # When the cache was last used.
    at: float
    why: Why
    cost: float
    waited_for: Entry | None = None  # A call.
    below: str | None = None  # The agent furthest down that took up most of the wait.


class Sample(Record, frozen=True, kw_only=True):
    """What one thing cost one agent: its first sending, and every later reading."""

    agent: str
    cause: Cause
    part: str = ""
    entry: Entry | None = None  # Of a result, its call.
    miss: Miss | None = None
    at: float  # When it entered.
    cost: float
    tokens: float  # That it was billed for, over all requests.

    @property
    def call(self) -> str | None:
        return (self.entry and self.entry.call) or None

    @property
    def path(self) -> str:
        return self.entry.path if self.entry else ""
