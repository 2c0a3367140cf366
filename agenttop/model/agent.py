"""One agent: who it is, what it did and how it stands."""

from enum import StrEnum
from typing import Literal

from agenttop.model.entry import NO_TRAIL, Entry, Step, Trail
from agenttop.model.environment import Environment
from agenttop.model.record import Record
from agenttop.model.text import Ref
from agenttop.model.usage import NO_BILL, Bill, Request, Spend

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
CLAUDE_CODES_OWN: tuple[Kind, ...] = ("warm-up", "side")  # Nobody spawned these, so they are in no count of subagents.


class Work(Record, frozen=True, kw_only=True):
    """What an agent's own transcript holds."""

    trail: Trail = NO_TRAIL
    bill: Bill = NO_BILL
    models: tuple[str, ...] = ()
    last_at: float | None = None
    has_instructions: bool | None = None  # Whether a CLAUDE.md reached it; None where the transcript cannot tell.
    calls: tuple[int, ...] = ()  # The digest of each distinct one, but for the one that gives its answer.
    told_at: tuple[float, ...] = ()  # When it was given a message.
    failed_calls: int = 0
    guard_failed_at: tuple[float, ...] = ()  # When the guard's hook failed, and a call went on without it.
    output_bytes: int = 0  # Of all its calls, as JSON.
    requested_model: str | None = None  # Unlike a response's, it keeps a mark such as `[1m]`.
    compacted_at: float | None = None
    tools: tuple[str, ...] = ()  # Those that it called.
    effort: str | None = None
    rests: tuple[tuple[float, float], ...] = ()  # From each end of its work to the message that resumed it.
    changes: tuple[Entry, ...] = ()  # Between rests, the first call that changed each file.
    environment: Environment = Environment()
    is_routed: bool = False  # Some request went to Bedrock, or to another provider's endpoint.

    @property
    def requests(self) -> tuple[Request, ...]:
        return self.bill.requests

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.trail.steps

    @property
    def latest(self) -> Request | None:
        for request in reversed(self.bill.requests):
            if request.role == "turn":
                return request
        return None


class Agent(Record, frozen=True, kw_only=True):
    """`description`, `reason` and `group` are our own words, until excerpts of the `Ref`s beside them replace those."""

    id: str
    parent: str | None = None
    depth: int = 0
    kind: Kind
    type: str | None
    status: Status
    description: str
    label: Ref | None = None
    started: float | None = None
    ended: float | None = None
    prompt: Ref | None = None
    result: tuple[Ref, ...] = ()
    work: Work = Work()
    own: Spend = Spend()
    subtree: Spend = Spend()
    size: int = 1  # Agents in the subtree, this one included.
    children: tuple[str, ...] = ()
    ran: bool = True  # Somebody spawned it in this session, and it began. Or it is the main conversation.
    call_id: str | None = None
    prompt_digest: int | None = None
    background: bool = False
    asked_model: str | None = None
    reason: str | None = None
    why: Ref | None = None
    group: str | None = None  # Its workflow and phase, or its name in a team.
    workflow: Ref | None = None
    phase: Ref | None = None
    doing: Step | None = None  # The open call.
    may_be_asking: bool = False
    linked: bool = True  # False while it only stands under the main conversation for want of a known parent.
    inherited: bool = False  # It ran in the session that this one was branched from.

    def seconds(self, now: float) -> float | None:
        if self.started is None:
            return None
        return max(0.0, (now if self.ended is None else self.ended) - self.started)
