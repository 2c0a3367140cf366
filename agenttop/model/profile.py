"""A profile splits a session's dollars by their cause. These are its records."""

from collections.abc import Callable, Sequence
from typing import Literal, get_args

from agenttop.model.entry import Entry
from agenttop.model.record import Record
from agenttop.model.text import Ref

Cause = Literal["setup", "prompt", "tool", "child", "output", "cache-miss", "compaction", "other"]
Why = Literal["expired", "model", "effort", "rewritten", "unknown"]  # Why a cache was missed.
# A `call` ran or waited for permission, which the transcript does not tell apart. `away` is the user's absence.
Wait = Literal["child", "permission", "call", "away", "idle"]
OutputPart = Literal["thinking", "text", "edits", "calls"]
OUTPUT_PARTS: tuple[OutputPart, ...] = get_args(OutputPart)
Overhead = Literal["to-do", "poll", "failed"]  # Why a request did nothing for the task itself.
ReadCommands = Callable[[Sequence[Ref]], dict[Ref, str]]  # It returns the commands of the shell calls that it finds.

CAUSES: dict[Cause, str] = {  # Each cause has the name that users see.
    "setup": "set-up",
    "prompt": "prompts",
    "tool": "tool results",
    "child": "children's results",
    "output": "output",
    "cache-miss": "cache misses",
    "compaction": "compaction",
    "other": "other",
}
OVERHEADS: dict[Overhead, str] = {
    "to-do": "only kept a to-do list",
    "poll": "only polled",
    "failed": "had every call fail",
}


class Preamble(Record, frozen=True, kw_only=True):
    """A preamble is what every prompt starts with: the tools and the system prompt. Sizes are in characters."""

    tools: tuple[tuple[str, int], ...]  # Each tool's name, with the size of its definition.
    system: int  # The size of the system prompt.
    system_digest: int  # It is equal for equal system prompts.


class ProfileLookups(Record, frozen=True, kw_only=True):
    """These functions read what a profile has to look up in a transcript."""

    preamble: Callable[[Ref], Preamble | None]
    specimen: Callable[[Ref], bytes]  # It returns some bytes from the midst of a long result.
    commands: ReadCommands


class Miss(Record, frozen=True, kw_only=True):
    """A miss is a request that paid again for what the one before it had cached."""

    agent: str  # The id of the agent that made the request.
    request: str  # The id of the request.
    since: float  # When the cache was last used.
    at: float
    why: Why
    cost: float
    waited_for: Entry | None = None  # The tool call that the agent waited for meanwhile.
    below: str | None = None  # The agent furthest down that took up most of the wait.
    wait: Wait | None = None  # What took up most of the wait before an expiry.


class Writing(Record, frozen=True, kw_only=True):
    """This says how one part of a response was written. The rest of its sample is for carrying it."""

    request: str  # The id of the response.
    entry: Entry | None  # The part's largest entry. For thinking, it is what the thinking led to.
    tokens: float
    cost: float
    lower_bound: bool  # Its final count of tokens never reached the disk.
    effort: str
    overhead: Overhead | None
    request_cost: float  # What the whole request cost, with its prompt.


class Sample(Record, frozen=True, kw_only=True):
    """A sample is what one thing cost one agent: its first sending, and every later reading."""

    agent: str
    cause: Cause
    part: str = ""  # What it is within its cause, such as the name of a tool.
    entry: Entry | None = None  # The thing itself. For a result, it is the call.
    miss: Miss | None = None  # It is set if the cause is a cache miss.
    writing: Writing | None = None  # It is set if this is a part of one of the agent's responses.
    at: float  # When it entered the context.
    cost: float
    tokens: float  # The tokens that it was billed for, over all requests.

    @property
    def call(self) -> str | None:
        """This is the id of the tool call that it comes from."""
        if self.entry is None:
            return None
        return self.entry.call or None

    @property
    def path(self) -> str:
        return self.entry.path if self.entry else ""
