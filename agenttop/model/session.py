"""A session at one moment."""

from collections.abc import Iterator

from agenttop.model.agent import ACTIVE, MAIN, WENT_WRONG, Agent
from agenttop.model.record import Record
from agenttop.model.text import Ref
from agenttop.model.usage import Spend


class Liveness(Record, frozen=True, kw_only=True):
    live: bool = False
    certain: bool = False  # The process was looked at; otherwise the records decided.
    waiting_for: str | None = None
    idle_since: float | None = None
    process_started: float | None = None
    busy: bool = False


class Damage(Record, frozen=True, kw_only=True, order=True):
    path: str
    cause: str
    times: int


class Inheritance(Record, frozen=True, kw_only=True):
    """The history that a branched session copies."""

    origin: str
    spend: Spend


class Session(Record, frozen=True, kw_only=True):
    id: str
    path: str
    cwd: str | None
    last_at: float | None
    agents: dict[str, Agent] = {}  # Parents first, siblings in spawn order.
    liveness: Liveness = Liveness()
    title: str = ""  # Empty, until an excerpt of `title_ref` replaces it.
    title_ref: Ref | None = None
    version: str | None = None
    opened: float | None = None  # The time of the first row, which in a branch may be later than its history.
    reported_cost: float | None = None
    unattributed: float | None = None  # The part of `reported_cost` that no transcript explains.
    overcounted: float = 0.0  # Or by how much the transcripts come to more.
    unknown: dict[str, int] = {}  # The kinds of record that we do not know, with how many there are.
    listed_types: tuple[tuple[str, bool], ...] = ()  # Each with whether it is built in.
    on_api_key: bool = False
    damage: tuple[Damage, ...] = ()
    forked: bool = False  # Its rows say that it is a branch.
    panes: tuple[str, ...] = ()  # The transcripts of its teammates, which are no sessions of their own.
    inheritance: Inheritance | None = None  # It is in none of the figures here.

    @property
    def main(self) -> Agent:
        return self.agents[MAIN]

    @property
    def subagents(self) -> list[Agent]:
        """This session's own, refused spawns included."""
        return [agent for agent in self.agents.values() if agent.depth and not agent.inherited]

    @property
    def spawned(self) -> int:
        """How many subagents ran. This is the one count that commands, the screen and the guard give."""
        return sum([agent.ran for agent in self.agents.values() if agent.depth])

    def spawned_below(self, root: Agent) -> int:
        return sum([agent.ran for agent in self.subtree(root) if agent is not root])

    @property
    def went_wrong(self) -> int:
        return sum([agent.status in WENT_WRONG for agent in self.subagents])

    @property
    def skipped(self) -> int:
        """Damaged lines and unreadable files."""
        return sum(damage.times for damage in self.damage)

    @property
    def unpriced_models(self) -> set[str]:
        agents = (agent for agent in self.agents.values() if agent.own.unpriced)
        return {request.model for agent in agents for request in agent.work.requests if request.cost is None}

    @property
    def deepest(self) -> int:
        """The depth of the deepest agent that ran."""
        return max([agent.depth for agent in self.agents.values() if agent.ran])

    def path_to(self, agent: Agent) -> list[Agent]:
        """From the main conversation down to the agent."""
        path = [agent]
        while (parent := path[-1].parent) is not None:
            path.append(self.agents[parent])
        return path[::-1]

    def subtree(self, agent: Agent) -> Iterator[Agent]:
        stack = [agent]
        while stack:
            agent = stack.pop()
            yield agent
            if agent.children:
                stack += map(self.agents.__getitem__, reversed(agent.children))

    def children(self, agent: Agent) -> list[Agent]:
        return [self.agents[child] for child in agent.children]


def seems_live(session: Session) -> bool:
    """Where no process can be seen, a session with nothing left to do counts as over, however lately it wrote."""
    liveness = session.liveness
    return liveness.live and (liveness.certain or bool(liveness.waiting_for) or is_at_work(session))


def is_at_work(session: Session) -> bool:
    return session.liveness.busy or any(agent.status in ACTIVE for agent in session.agents.values())
