"""One agent: who it is, what it did and how it stands."""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum
from typing import Literal, NamedTuple

from agenttop.model.usage import Request, Spend

MAIN = "main"


class Status(StrEnum):
    """In order of need for attention: a folded row shows the first that it holds."""

    ASKING = "asking"
    FAILED = "failed"
    LOST = "lost"
    REFUSED = "refused"
    STOPPED = "stopped"
    RUNNING = "running"
    WAITING = "waiting"
    IDLE = "idle"
    DONE = "done"


ACTIVE = frozenset({Status.RUNNING, Status.WAITING, Status.ASKING})
WENT_WRONG = frozenset({Status.FAILED, Status.LOST, Status.REFUSED})

Kind = Literal["main", "subagent", "fork", "skill", "workflow", "teammate", "warm-up", "side"]
Part = Literal["text", "message", "input", "json", "prompt", "sent", "output", "hand-back", "whole", "notice"]


class Ref(NamedTuple):
    """Where a text lies on disk. Bodies are read when asked for, so memory does not follow bytes."""

    path: str
    offset: int
    block: int
    part: Part
    size: int  # In characters.
    item: int = 0  # Which of the notices in the block.


ReadBody = Callable[[Ref], str]


class Step(NamedTuple):
    """One message or tool call. A call is open until it has an `output`."""

    kind: Literal["message", "notice", "text", "thinking", "call", "error", "interrupt"]
    at: float
    body: Ref
    summary: str
    digest: int = 0  # Equal for equal messages, and for equal calls.
    tool: str = ""
    id: str = ""
    ended: float | None = None
    output: Ref | None = None
    error: str = ""
    cancelled: bool = False  # It never ran, because a call beside it failed.
    hidden: bool = False  # A message that the user did not type.


class Work(NamedTuple):
    """What an agent's own transcript holds."""

    steps: tuple[Step, ...] = ()
    requests: tuple[Request, ...] = ()
    spend: Spend = Spend()
    models: tuple[str, ...] = ()
    files_read: tuple[str, ...] = ()
    files_changed: tuple[str, ...] = ()
    last_at: float | None = None
    has_instructions: bool | None = None  # Whether a CLAUDE.md reached it; None where the transcript cannot tell.
    calls: frozenset[int] = frozenset()  # The digests of its distinct calls.
    failed_calls: int = 0
    requested_model: str | None = None  # Unlike a response's, it keeps a mark such as `[1m]`.
    compacted_at: float | None = None

    @property
    def latest(self) -> Request | None:
        return next((request for request in reversed(self.requests) if request.role == "turn"), None)


class Agent(NamedTuple):
    id: str
    parent: str | None
    depth: int
    kind: Kind
    type: str | None
    description: str
    status: Status
    reason: str | None
    started: float | None
    ended: float | None
    prompt: Ref | None
    result: tuple[Ref, ...]
    work: Work
    own: Spend
    subtree: Spend
    size: int  # Agents in the subtree, this one included.
    children: tuple[str, ...]
    doing: Step | None = None  # The open call.
    may_be_asking: bool = False
    linked: bool = True  # False while it only stands under the main conversation for want of a known parent.
    background: bool = False
    call_id: str | None = None
    asked_model: str | None = None
    group: str | None = None  # Its workflow and phase, or its name in a team.
    prompt_digest: int | None = None
    labelled: bool = False  # Its description was written as one, and is not taken from a prompt.
    inherited: bool = False  # It ran in the session that this one was branched from.

    def seconds(self, now: float) -> float | None:
        if self.started is None:
            return None
        return max(0.0, (now if self.ended is None else self.ended) - self.started)
