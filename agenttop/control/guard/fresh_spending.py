"""Finds out what a session has spent, exactly enough to judge one call. Far from a cap, it reads no transcript."""

import math
from collections.abc import Callable

from agenttop.control.hook_event import HookEvent
from agenttop.control.spending import Spending
from agenttop.control.state.digest import Digest
from agenttop.model.guard import Guard

# What a session may have spent since it was read. Calls alone do not tell, since a long answer makes none.
_DOLLARS_A_CALL = 0.5  # Or twice its dearest request, if that is more.
_DOLLARS_A_SECOND = 1.0
# These ages do not grow with the time that a reading takes: a busy machine does not slow the spending.
_RENEW_SECONDS = 5  # An older digest is used, and renewed in the background.
_TRUST_SECONDS = 30  # An older digest is not used.


def fresh_spending(guard: Guard, event: HookEvent, read_session: Callable[[], Spending], has_orders: bool) -> Spending:
    """Return the spending from the digest, which caches the last reading.

    The session is read now if the digest could give a wrong answer, and in the background if it soon could.
    """
    digest = Digest(event.state, "guard", event.transcript, Spending, read_session)
    calls_since_reading = digest.count_call()
    spending = digest.summary
    if spending is None or event.may_start_agent:
        return digest.renew()
    if event.is_main_conversations_own_work(spending.teammate):
        return spending
    if digest.age > _TRUST_SECONDS:
        return digest.renew()

    caller = event.caller(spending.teammate)
    needs_ancestry = has_orders or guard.max_branch_cost is not None
    if needs_ancestry and caller not in spending.parents:
        return digest.renew()

    dollars_left = min((cap.limit - cap.spent for cap in spending.caps_over(caller, guard)), default=math.inf)
    maybe_spent = _most_spent_since_reading(spending, calls_since_reading, digest.age)
    # With no dollars left, the digest is good enough to stop the agent, since spend only grows.
    may_have_reached_cap = 0 < dollars_left <= maybe_spent
    may_soon_reach_cap = 0 < dollars_left <= 2 * maybe_spent
    if may_have_reached_cap:
        return digest.renew()
    if may_soon_reach_cap or digest.age > _RENEW_SECONDS:
        digest.renew_in_background(wait=False)
    return digest.summary or spending


def _most_spent_since_reading(spending: Spending, calls: float, seconds: float) -> float:
    dollars_a_call = max(_DOLLARS_A_CALL, 2 * spending.dearest_request)
    return calls * dollars_a_call + seconds * _DOLLARS_A_SECOND
