"""Describes what a session has spent, and who in it works for whom. The guard keeps this in its digest."""

from typing import NamedTuple

from agenttop.model.guard import Guard

MAIN = "main"  # As in the model, which imports msgspec.


def ancestry_in(parents: dict[str, str], agent: str) -> list[str]:
    """Return the agent and those above it, ending with the main conversation."""
    ancestry = [agent or MAIN]
    while ancestry[-1] != MAIN:
        ancestry.append(parents.get(ancestry[-1], MAIN))
    return ancestry


class Cap(NamedTuple):
    """A cap is a limit in dollars, with what has been spent against it."""

    name: str
    spent: float
    limit: float


class Spending(NamedTuple):
    """This is all that the guard needs to know of a session. Costs are in dollars."""

    session: str
    teammate: str  # The teammate whose pane makes the calls, or empty in the lead's.
    cost: float
    branch_costs: dict[str, float]  # By the id of each child of the main conversation.
    parents: dict[str, str]  # The id of each agent's parent, by the agent's id.
    dearest_request: float  # Among those of the agents that are still at work.

    def parent_of(self, agent: str) -> str:
        return self.parents.get(agent, MAIN)

    def ancestry(self, agent: str) -> list[str]:
        """Return the agent and those above it, ending with the main conversation."""
        return ancestry_in(self.parents, agent)

    def caps_over(self, agent: str, guard: Guard) -> list[Cap]:
        """Return the caps that bind this agent: the session's, and that of the top-level branch that it is in."""
        caps = []
        if guard.max_cost is not None:
            caps.append(Cap("this session", self.cost, guard.max_cost))
        below_main = self.ancestry(agent)[:-1]
        if guard.max_branch_cost is not None and below_main:
            branch_cost = self.branch_costs.get(below_main[-1], 0.0)
            caps.append(Cap("this branch", branch_cost, guard.max_branch_cost))
        return caps
