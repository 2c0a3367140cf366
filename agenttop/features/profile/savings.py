"""These are the records that the searches for advice take and return."""

from __future__ import annotations

from agenttop.features.profile.changes import Change
from agenttop.model.agent import Agent
from agenttop.model.record import Record
from agenttop.model.text import Ref
from agenttop.model.types import AgentType


class EditableType(Record, frozen=True, kw_only=True):
    """This is a type whose definition is the user's to change, with its subagents that made requests."""

    definition: AgentType
    agents: list[Agent]


class ReadingStretch(Record, frozen=True, kw_only=True):
    """A reading is one long stretch of calls that a subagent could have made."""

    session: str  # The session's id, where the advice is for several.
    agent: str  # The agent's id.
    turn: int  # How many messages the user had sent by then.
    first_call: Ref
    calls: int
    files: tuple[str, ...]
    carrying_cost: float  # What the agent paid to read and carry them, beyond a subagent's prompt and answer.
    subagent_cost: float


class Saving(Record, frozen=True, kw_only=True):
    """A saving is one piece of advice: changes that are made together, and the dollars that they save."""

    changes: tuple[Change, ...]
    paths: tuple[str, ...]  # The file for each change. It is empty where only a command or a spawn can make it.
    saves: float  # If no other advice is taken.
    points: float | None = None  # What it saves of the five-hour limit, where that is known.
    runs: int = 0  # For tools, how many stored runs finished, and used no other.
    compactions: int = 0  # For a window, how many times the agents would have compacted at it.
    stretches: int = 0  # For delegating, how many stretches of reading would be handed over.
    readings: tuple[ReadingStretch, ...] = ()  # The costliest of those.
    model: str | None = None  # For a change of model, the one that its alias is taken for.

    @property
    def same_work(self) -> bool:
        """Fewer tools can change the work, because the next run may need one that no earlier run did."""
        return self.changes[0].key == "cacheTtl"
