"""Describes what a session has spent, and who in it works for whom. The guard keeps this in its digest."""

from __future__ import annotations

from typing import NamedTuple

MAIN = "main"  # As in the model, which imports msgspec.


class Spending(NamedTuple):
    session: str
    teammate: str  # The teammate whose pane makes the calls, or empty in the lead's.
    cost: float
    branch_costs: dict[str, float]  # By the id of each child of the main conversation.
    parents: dict[str, str]
    dearest_request: float  # Among those of the agents that are still at work.

    def parent_of(self, agent: str) -> str:
        return self.parents.get(agent, MAIN)

    def ancestry(self, agent: str) -> list[str]:
        """Return the agent and those above it, ending with the main conversation."""
        ancestry = [agent or MAIN]
        while ancestry[-1] != MAIN:
            ancestry.append(self.parent_of(ancestry[-1]))
        return ancestry
