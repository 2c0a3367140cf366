"""Carries out stop orders through the plugin: it ends agents, refuses new ones, and tells their parents why."""

from typing import NamedTuple

from agenttop.claude.plugins import ENDED_STATUSES, stopping_call
from agenttop.control.hook_event import HookEvent
from agenttop.control.plugin.relay import Answer
from agenttop.control.spending import MAIN
from agenttop.control.state import orders
from agenttop.control.state.orders import Order
from agenttop.model.order_words import ASK_THE_USER, NOTICE, REASON


class _Agent(NamedTuple):
    """This is one entry in Claude Code's own list of the session's agents."""

    id: str
    parent: str
    has_ended: bool


class Roster:
    """A roster holds the agents that an event lists against the standing orders."""

    def __init__(self, event: HookEvent) -> None:
        self.agents = {agent.id: agent for agent in _listed_agents(event)}
        self._session = event.session
        self._orders = orders.standing(event.state) if event.state else []

    def ancestry(self, agent: str) -> list[str]:
        """Return the agent and those above it, ending with the main conversation."""
        ancestry = []
        while agent in self.agents:
            ancestry.append(agent)
            agent = self.agents[agent].parent
        if agent:  # Claude Code drops an agent from its list some time after its end.
            ancestry.append(agent)
        return [*ancestry, MAIN]

    def order_over(self, agent: str) -> Order | None:
        ancestry = self.ancestry(agent)
        return next((order for order in self._orders if order.reaches(self._session, ancestry)), None)

    def is_named_in_an_order(self, agent: str) -> bool:
        return any(agent == order.agent or agent in order.below for order in self._orders)


def on_change(event: HookEvent) -> Answer:
    """End every agent that is under an order. Parents go first, since a child's end would wake them."""
    roster = Roster(event)
    to_end = [agent.id for agent in roster.agents.values() if not agent.has_ended and roster.order_over(agent.id)]
    to_end.sort(key=lambda agent: len(roster.ancestry(agent)))
    return {"calls": [stopping_call(agent) for agent in to_end]}


def on_spawn(event: HookEvent) -> Answer:
    """Refuse a new agent below one that is under an order."""
    order = Roster(event).order_over(event.agent)
    if order is None:
        return {}
    return {"deny": f"agenttop: {REASON} {order.how_to_lift} {ASK_THE_USER}"}


def on_step(event: HookEvent) -> Answer:
    """End a workflow's agent before its next request. Claude Code lists none of those, and has no call that ends one.

    A compaction is an unlisted agent too, and must go on. So only an agent that an order names is ended.
    """
    roster = Roster(event)
    if event.agent in roster.agents or not roster.is_named_in_an_order(event.agent):
        return {}
    return {"lastWords": NOTICE}


def on_report(event: HookEvent) -> Answer:
    """Put the reason before the report of an agent under an order. Claude Code does not say who wanted it stopped."""
    roster = Roster(event)
    if not roster.order_over(event.agent) and not roster.order_over(event.text("parent_id")):
        return {}
    return {"text": f"{NOTICE}\n\n{event.text('text')}".rstrip()}


def on_error(event: HookEvent) -> Answer:
    """Add the reason to what a parent hears that waited in the foreground. It gets no report, but only an error.

    Claude Code's own words stay first, since they are how a transcript shows that the agent was stopped.
    """
    if not Roster(event).order_over(event.agent):
        return {}
    return {"text": f"{event.text('text')}\n\n{NOTICE}"}


def _listed_agents(event: HookEvent) -> list[_Agent]:
    listed = event.fields.get("agents")
    if not isinstance(listed, list):
        raise ValueError("the input has no list of agents")
    return [
        _Agent(
            id=entry["id"],
            parent=entry.get("parentId") or "",
            has_ended=entry["status"] in ENDED_STATUSES,
        )
        for entry in listed
    ]
