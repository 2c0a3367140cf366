"""These records say who an agent is, what it did and how it stands."""

from enum import StrEnum
from typing import Literal

from agenttop.model.entry import NO_TRAIL, Entry, Step, Trail
from agenttop.model.environment import Environment
from agenttop.model.record import Record
from agenttop.model.text import Ref
from agenttop.model.usage import NO_BILL, Bill, Request, Spend

MAIN = "main"  # This is the id of the main conversation, which is the root of every session's tree.


class Status(StrEnum):
    """The statuses are in order of need for attention, since a folded row shows the first that it holds."""

    ASKING = "asking"
    FAILED = "failed"
    LOST = "lost"
    REFUSED = "refused"
    STOPPED = "stopped"
    PAUSED = "paused"
    RUNNING = "running"
    WAITING = "waiting"
    IDLE = "idle"
    DONE = "done"


ACTIVE = frozenset({Status.RUNNING, Status.WAITING, Status.ASKING, Status.PAUSED})
WENT_WRONG = frozenset({Status.FAILED, Status.LOST, Status.REFUSED})

Kind = Literal["main", "subagent", "fork", "skill", "workflow", "teammate", "warm-up", "side"]
CLAUDE_CODES_OWN: tuple[Kind, ...] = ("warm-up", "side")  # Nobody spawned these, so they are in no count of subagents.


class Work(Record, frozen=True, kw_only=True):
    """This is what an agent's own transcript holds, with nothing of its children's."""

    trail: Trail = NO_TRAIL  # Everything that entered its context, in order.
    bill: Bill = NO_BILL  # Its requests to a model.
    models: tuple[str, ...] = ()  # The models that answered it.
    last_at: float | None = None  # When it last wrote.
    has_instructions: bool | None = None  # Whether a CLAUDE.md reached it. It is None where the transcript cannot tell.
    calls: tuple[int, ...] = ()  # The digest of each distinct tool call, except the one that gives its answer.
    message_times: tuple[float, ...] = ()  # The times at which it was given a message.
    failed_calls: int = 0
    guard_failed_at: tuple[float, ...] = ()  # When the guard's hook failed, and a call went on without it.
    guard_ran_at: float | None = None  # When that hook last printed anything. A silent hook leaves no row.
    output_bytes: int = 0  # The size of all its calls' results, as JSON.
    requested_model: str | None = None  # The model asked for. Unlike a response's, it keeps a mark such as `[1m]`.
    compacted_at: float | None = None  # When its context was last compacted.
    tools: tuple[str, ...] = ()  # The names of the tools that it called.
    effort: str | None = None  # Its reasoning effort, such as "high".
    # Each pair runs from an end of its work to the message that resumed it.
    rests: tuple[tuple[float, float], ...] = ()
    changes: tuple[Entry, ...] = ()  # The first call that changed each file, in each stretch between rests.
    environment: Environment = Environment()  # The settings that decide its context window and its provider.
    is_routed: bool = False  # Some request went to Bedrock, or to another provider's endpoint.

    @property
    def requests(self) -> tuple[Request, ...]:
        return self.bill.requests

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.trail.steps

    @property
    def latest(self) -> Request | None:
        """This is its last turn. Side calls, such as a compaction, do not count."""
        for request in reversed(self.bill.requests):
            if request.role == "turn":
                return request
        return None


class Agent(Record, frozen=True, kw_only=True):
    """An agent is the main conversation, a subagent, or a spawn that was refused.

    `description`, `reason` and `group` hold our own words, until excerpts of the `Ref`s after them replace those. So an
    agent can be stored without any of the transcript's text.
    """

    id: str
    parent: str | None = None  # The id of the agent that spawned it. Only the main conversation has none.
    depth: int = 0  # The main conversation is at 0, and its children are at 1.
    kind: Kind
    type: str | None  # The name of its definition, such as "Explore", where that is known.
    status: Status
    description: str  # A few words about its task.
    label: Ref | None = None  # Where the transcript has that description.
    started: float | None = None
    ended: float | None = None  # It is None until the agent has ended.
    prompt: Ref | None = None  # The task that it was given.
    result: tuple[Ref, ...] = ()  # The texts that it handed back.
    work: Work = Work()
    own: Spend = Spend()  # What it spent itself.
    subtree: Spend = Spend()  # What it and all the agents below it spent.
    size: int = 1  # The number of agents in the subtree, this one included.
    children: tuple[str, ...] = ()  # Their ids, in spawn order.
    ran: bool = True  # It is the main conversation, or somebody spawned it in this session and it began.
    call_id: str | None = None  # The id of the parent's tool call that spawned it.
    prompt_digest: int | None = None  # Agents with the same prompt have the same digest.
    background: bool = False  # Its parent went on without waiting for it.
    asked_model: str | None = None  # The model that the spawning call named.
    reason: str | None = None  # Why it has its status, such as the error that it failed of.
    why: Ref | None = None  # Where the transcript has that reason.
    group: str | None = None  # Its workflow and phase, or its name in a team.
    workflow: Ref | None = None  # Where the transcript has the workflow's name.
    phase: Ref | None = None  # Where the transcript has the phase's name.
    doing: Step | None = None  # The tool call that has no result yet.
    paused_at: float | None = None  # Since when it is held, if it is paused.
    may_be_asking: bool = False  # The session waits for the user, and this agent may be the one that asks.
    linked: bool = True  # False while it only stands under the main conversation for want of a known parent.
    inherited: bool = False  # It ran in the session that this one was branched from.

    def seconds(self, now: float) -> float | None:
        """Return how long it ran, or has run so far. That is None if it has no start."""
        if self.started is None:
            return None
        end = now if self.ended is None else self.ended
        return max(0.0, end - self.started)
