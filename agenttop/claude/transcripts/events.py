"""What a transcript's rows mean. With `Step`, these are all that is kept of a file."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from agenttop.claude.transcripts.notices import Word
from agenttop.model.agent import Ref, Step
from agenttop.model.usage import Request


class Billed(NamedTuple):
    """One row of a response. It comes before the steps of that row."""

    at: float
    request: Request
    stop_reason: str
    echo: int = 0  # For a gateway's response: equal in a copy, though the id is not.


class Spawn(NamedTuple):
    """A call that may start agents."""

    at: float
    id: str
    tool: str
    type: str | None
    description: str
    prompt: Ref | None
    prompt_digest: int | None
    model: str | None
    resumes: str  # In older releases, an agent to wake instead of a new one.


class Returned(NamedTuple):
    at: float
    id: str
    output: Ref
    error: str
    cancelled: bool = False


# "returned": with no error, and nothing that tells an answer from a receipt.
State = Literal["launched", "teammate", "completed", "returned", "cut-off", "failed", "stopped", "cancelled"]


class Outcome(NamedTuple):
    """What a spawn's result says."""

    at: float
    id: str
    state: State
    agent: str
    error: str
    result: Ref
    run: str = ""
    task: str = ""
    workflow: str = ""


# It is queued as the task ends. The delivery, or a poll, can come much later.
Source = Literal["queued", "delivered", "polled"]


class Notified(NamedTuple):
    at: float
    task: str
    word: Word
    summary: str
    source: Source
    result: Ref | None
    digest: int


class Touched(NamedTuple):
    at: float
    id: str
    path: str
    changes: bool


class Fact(NamedTuple):
    """Something learnt about the agent or its session. The latest of each name holds."""

    at: float
    name: str
    value: Any = True


Event = Step | Billed | Spawn | Returned | Outcome | Notified | Touched | Fact
