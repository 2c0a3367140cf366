"""Decides whether an agent is under a stop order or past a cap."""

from collections.abc import Callable
from typing import NamedTuple

from agenttop.control.guard.fresh_spending import fresh_spending
from agenttop.control.hook_event import HookEvent
from agenttop.control.spending import MAIN, Spending
from agenttop.control.state import orders
from agenttop.control.state.orders import Order
from agenttop.model.guard import Guard
from agenttop.model.order_words import REASON


class Stop(NamedTuple):
    """A stop says why a call must not be made, and whom that concerns."""

    reason: str
    session: str
    agent: str  # The agent that is stopped. If it is empty, a call of the main conversation is refused.
    listener: str  # Who is told of it: for a cap the main conversation, and for an order its agent's parent.


def find_stop(guard: Guard, event: HookEvent, read_session: Callable[[], Spending]) -> Stop | None:
    """Return the reason why this call must not be made, if there is one. `read_session` is slow."""
    standing_orders = orders.standing(event.state) if event.state else []
    if not standing_orders and not guard.caps_cost:
        return None
    spending = fresh_spending(guard, event, read_session, has_orders=bool(standing_orders))
    if event.is_main_conversations_own_work(spending.teammate):
        return None
    return _check_orders(standing_orders, event, spending) or _check_caps(guard, event, spending)


def _check_orders(standing: list[Order], event: HookEvent, spending: Spending) -> Stop | None:
    """Return a stop if an order reaches the caller, or the agent that the main conversation wants to wake."""
    caller = event.caller(spending.teammate)
    ancestry = spending.ancestry(caller or event.agent_to_wake)
    for order in standing:
        if order.reaches(spending.session, ancestry):
            reason = REASON
            if not caller:
                reason += f" {order.how_to_lift}"
            return Stop(reason, spending.session, caller, listener=spending.parent_of(order.agent))
    return None


def _check_caps(guard: Guard, event: HookEvent, spending: Spending) -> Stop | None:
    """Return a stop if the session, or the branch that the call belongs to, has spent as much as its cap."""
    caller = event.caller(spending.teammate)
    for cap in spending.caps_over(caller or event.agent_to_wake, guard):
        if cap.spent >= cap.limit:
            reason = f"{cap.name} has cost ${cap.spent:.2f}, and the limit is ${cap.limit:.2f}."
            return Stop(reason, spending.session, caller, listener=MAIN)
    return None
