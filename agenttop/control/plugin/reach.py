"""Tells the plugin whom the orders on file name, so that it starts no process for any other agent."""

from agenttop.control.hook_event import HookEvent
from agenttop.control.plugin.relay import Answer
from agenttop.control.spending import MAIN
from agenttop.control.state import orders, pauses
from agenttop.control.state.orders import Order


def on_reach(event: HookEvent) -> Answer:
    """Answer for each folder that the plugin watches. It asks again when that folder changes."""
    if not event.state:
        return {}
    paused = [pause.order for pause in pauses.standing(event.state)]
    return {
        "ordersFolder": _reach(orders.standing(event.state), event.session),
        "pausesFolder": _reach(paused, event.session),
    }


def _reach(standing: list[Order], session: str) -> Answer:
    """Other sessions' orders count too, since the agents that they name can have come here through /clear."""
    named = {agent for order in standing for agent in (order.agent, *order.below)}
    return {
        "everyone": any(order.reaches(session, [MAIN]) for order in standing),
        "branches": sorted(named - {MAIN}),
    }
