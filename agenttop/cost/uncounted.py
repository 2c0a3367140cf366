"""This module tells a session whose API reports no usage, as some gateways do, from one with an odd response."""

from __future__ import annotations

from itertools import pairwise

from agenttop.model.agent import Agent
from agenttop.model.session import Session

NO_USAGE = "the API's responses report no token counts, as behind some gateways"


def reports_no_usage(session: Session) -> bool:
    """Say whether no response has token counts, or some agent had two in a row without them."""
    agents = [agent for agent in session.agents.values() if agent.own.lower_bound]
    if any(map(_has_two_uncounted_in_a_row, agents)):
        return True
    if session.main.subtree.tokens.total:
        return False
    # A response that is still streaming may get its counts at its end.
    return any(request.ended_uncounted for agent in agents for request in agent.work.requests)


def _has_two_uncounted_in_a_row(agent: Agent) -> bool:
    counts = (request.tokens.total for request in agent.work.requests if request.role == "turn")
    return (0, 0) in pairwise(counts)
