"""Decides whether an agent is under a stop order or past a cap. Far from a cap, it reads no transcript."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from agenttop.control.hook_event import Event
from agenttop.control.spending import MAIN, Spending
from agenttop.control.state import orders
from agenttop.control.state.digest import Digest
from agenttop.control.state.orders import Order
from agenttop.model.guard import Guard

# What a session may have spent since it was read. Calls alone do not tell, since a long answer makes none.
_DOLLARS_A_CALL = 0.5  # Or twice its dearest request, if that is more.
_DOLLARS_A_SECOND = 1.0
# These do not grow with the time that a reading takes: a busy machine does not slow the spending.
_RENEW_SECONDS = 5
_TRUST_SECONDS = 30


class Stop(NamedTuple):
    reason: str
    session: str
    agent: str  # The agent that is stopped. If it is empty, a call of the main conversation is refused.
    listener: str  # The agent that is told of it.


class _Cap(NamedTuple):
    name: str
    spent: float
    limit: float


def stop_for(guard: Guard, event: Event, read: Callable[[], Spending]) -> Stop | None:
    """Return the reason why this call must not be made, if there is one. `read` reads the session, which is slow."""
    standing = orders.standing(event.state) if event.state else []
    if not (standing or guard.caps_cost):
        return None
    digest = Digest(event.state, "guard", event.transcript, Spending, read)
    spending = _refresh_if_needed(digest, guard, event, has_orders=bool(standing))
    if _is_main_conversations_own_work(event, spending):
        return None
    return _check_orders(standing, event, spending) or _check_caps(guard, event, spending)


def _refresh_if_needed(digest: Digest[Spending], guard: Guard, event: Event, has_orders: bool) -> Spending:
    """Read the session now if the digest could give a wrong answer, and in the background if it soon could."""
    calls = digest.count_call()
    spending = digest.summary
    if spending is None or event.may_start_agent:
        return digest.renew()
    if _is_main_conversations_own_work(event, spending):
        return spending

    caller = _caller(event, spending)
    needs_ancestry = has_orders or guard.max_branch_cost is not None
    if digest.age > _TRUST_SECONDS or (needs_ancestry and caller not in spending.parents):
        return digest.renew()

    room = min((cap.limit - cap.spent for cap in _caps_over(caller, guard, spending)), default=math.inf)
    unseen = calls * max(_DOLLARS_A_CALL, 2 * spending.dearest_request) + digest.age * _DOLLARS_A_SECOND
    if 0 < room <= unseen:
        return digest.renew()
    if 0 < room <= 2 * unseen or digest.age > _RENEW_SECONDS:
        digest.renew_apart(wait=False)
    return digest.summary or spending


def _check_orders(standing: list[Order], event: Event, spending: Spending) -> Stop | None:
    caller = _caller(event, spending)
    ancestry = spending.ancestry(caller or event.agent_to_wake)
    for order in standing:
        if order.reaches(spending.session, ancestry):
            reason = "the user ordered this work to stop."
            if not caller:
                reason += f" That holds until they run `agenttop stop {order.agent} --lift`."
            return Stop(reason, spending.session, caller, listener=spending.parent_of(order.agent))
    return None


def _check_caps(guard: Guard, event: Event, spending: Spending) -> Stop | None:
    caller = _caller(event, spending)
    for cap in _caps_over(caller or event.agent_to_wake, guard, spending):
        if cap.spent >= cap.limit:
            reason = f"{cap.name} has cost ${cap.spent:.2f}, and the limit is ${cap.limit:.2f}."
            return Stop(reason, spending.session, caller, listener=MAIN)
    return None


def _caps_over(agent: str, guard: Guard, spending: Spending) -> list[_Cap]:
    caps = []
    if guard.max_cost is not None:
        caps.append(_Cap("this session", spending.cost, guard.max_cost))
    ancestry = spending.ancestry(agent)
    if guard.max_branch_cost is not None and len(ancestry) > 1:
        branch = ancestry[-2]
        caps.append(_Cap("this branch", spending.branch_costs.get(branch, 0.0), guard.max_branch_cost))
    return caps


def _caller(event: Event, spending: Spending) -> str:
    """Return the id of the agent that makes the call. It is empty for the main conversation."""
    return event.agent or spending.teammate


def _is_main_conversations_own_work(event: Event, spending: Spending) -> bool:
    """The main conversation is never stopped: it is only kept from starting agents."""
    return not (_caller(event, spending) or event.may_start_agent)
