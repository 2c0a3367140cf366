"""These records hold a session as it stands at one moment."""

from collections.abc import Iterator

from agenttop.model.agent import ACTIVE, MAIN, WENT_WRONG, Agent
from agenttop.model.record import Record
from agenttop.model.text import Ref
from agenttop.model.usage import Spend


class Liveness(Record, frozen=True, kw_only=True):
    """This says whether Claude Code still runs a session, and what its process reports."""

    live: bool = False
    certain: bool = False  # The process was looked at; otherwise the records decided.
    waiting_for: str | None = None  # What it waits for from the user, such as a permission, in Claude Code's words.
    idle_since: float | None = None  # When it became idle, if it is idle.
    process_started: float | None = None  # When its oldest living process began.
    busy: bool = False  # The process says that it is at work.


class Damage(Record, frozen=True, kw_only=True, order=True):
    """This counts the lines of one file that could not be read for one cause, or the file itself."""

    path: str
    cause: str
    times: int


class Inheritance(Record, frozen=True, kw_only=True):
    """This is the history that a branched session copies."""

    origin: str  # The session that it was branched from.
    spend: Spend


class Session(Record, frozen=True, kw_only=True):
    """A session is one conversation with Claude Code, with the tree of all its agents."""

    id: str
    path: str  # Its main transcript.
    cwd: str | None  # The folder where it began.
    last_at: float | None  # When it last wrote.
    agents: dict[str, Agent] = {}  # They are by id. Parents come first, and siblings in spawn order.
    liveness: Liveness = Liveness()
    title: str = ""  # Empty, until an excerpt of `title_ref` replaces it.
    title_ref: Ref | None = None
    version: str | None = None  # The release of Claude Code that wrote it.
    opened: float | None = None  # The time of the first row, which in a branch may be later than its history.
    reported_cost: float | None = None  # Claude Code's own total, where it wrote one.
    unattributed: float | None = None  # The part of `reported_cost` that no transcript explains.
    overcounted: float = 0.0  # By how much the transcripts come to more than `reported_cost`.
    unknown: dict[str, int] = {}  # The kinds of record that we do not know, with how many there are.
    # The agent types that it was offered, each with whether it is built in.
    listed_types: tuple[tuple[str, bool], ...] = ()
    on_api_key: bool = False  # It is billed to an API key, and not to a subscription.
    damage: tuple[Damage, ...] = ()
    forked: bool = False  # Its rows say that it is a branch.
    panes: tuple[str, ...] = ()  # The transcripts of its teammates, which are no sessions of their own.
    inheritance: Inheritance | None = None  # What a branch copied. That is in none of the figures here.

    @property
    def main(self) -> Agent:
        return self.agents[MAIN]

    @property
    def subagents(self) -> list[Agent]:
        """These are this session's own subagents, refused spawns included."""
        return [agent for agent in self.agents.values() if agent.depth and not agent.inherited]

    @property
    def spawned(self) -> int:
        """This is how many subagents ran. It is the one count that commands, the screen and the guard give."""
        return sum([agent.ran for agent in self.agents.values() if agent.depth])

    def spawned_below(self, root: Agent) -> int:
        """Count the subagents that ran below an agent."""
        return sum([agent.ran for agent in self.subtree(root) if agent is not root])

    @property
    def went_wrong(self) -> int:
        """This is how many subagents failed, were lost or were refused."""
        return sum([agent.status in WENT_WRONG for agent in self.subagents])

    @property
    def skipped(self) -> int:
        """This is how many damaged lines and unreadable files there are."""
        return sum(damage.times for damage in self.damage)

    @property
    def unpriced_models(self) -> set[str]:
        agents = (agent for agent in self.agents.values() if agent.own.unpriced)
        return {request.model for agent in agents for request in agent.work.requests if request.cost is None}

    @property
    def deepest(self) -> int:
        """This is the depth of the deepest agent that ran."""
        return max([agent.depth for agent in self.agents.values() if agent.ran])

    def path_to(self, agent: Agent) -> list[Agent]:
        """Return the agents from the main conversation down to this one."""
        path = [agent]
        while agent.parent is not None:
            agent = self.agents[agent.parent]
            path.append(agent)
        return path[::-1]

    def subtree(self, agent: Agent) -> Iterator[Agent]:
        """Yield the agent and all those below it, each before its children."""
        stack = [agent]
        while stack:
            agent = stack.pop()
            yield agent
            if agent.children:
                stack += map(self.agents.__getitem__, reversed(agent.children))

    def children(self, agent: Agent) -> list[Agent]:
        return [self.agents[child] for child in agent.children]


def seems_live(session: Session) -> bool:
    """Say whether to show a session as live.

    Where no process can be seen, a session with nothing left to do counts as over, however lately it wrote.
    """
    liveness = session.liveness
    return liveness.live and (liveness.certain or bool(liveness.waiting_for) or is_at_work(session))


def is_at_work(session: Session) -> bool:
    return session.liveness.busy or any(agent.status in ACTIVE for agent in session.agents.values())
