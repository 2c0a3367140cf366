"""Holds a paused agent's tool call where no guard has, and words the line that tells the user who is held.

It holds a call and not a request, because Claude Code ends an agent as stalled after ten minutes outside a call.
"""

import time

from agenttop.control.holding.facts import facts_of
from agenttop.control.holding.waiting import TreePosition, wait
from agenttop.control.hook_event import HookEvent
from agenttop.control.plugin.relay import Answer
from agenttop.control.plugin.stopping import Roster
from agenttop.control.state import holds
from agenttop.model.order_words import NOTICE
from agenttop.model.pause_words import PLUGINS_HOLD_SECONDS, TOO_LONG_NOTICE, held_notice

_FRESH_SECONDS = 2
_SECONDS_A_RUN = 8 * 60  # Claude Code ends a plugin's process after ten minutes, so the plugin then asks again.


def on_hold(event: HookEvent) -> Answer:
    """Answer once the call may go on. `heldSince` in the answer asks the plugin to come back with that."""
    if not event.state or event.only_ends_work:
        return {}
    place = TreePosition(event.state, event.session, Roster(event).ancestry(event.agent))
    now = time.time()
    since = event.fields.get("heldSince")
    if not isinstance(since, float | int):
        if place.pause_over() is None:
            return {}
        since = now
        facts_of(event, _FRESH_SECONDS)  # This ends a pause that an earlier process of the session left.
    time_limit = since + PLUGINS_HOLD_SECONDS
    if wait(place, place.pause_over, since, min(time_limit, now + _SECONDS_A_RUN)) == "released":
        return {"deny": NOTICE} if place.is_under_stop_order() else {}
    if time.time() < time_limit:
        return {"heldSince": since}
    return {"deny": TOO_LONG_NOTICE, "lastWords": TOO_LONG_NOTICE}


def on_held(event: HookEvent) -> Answer:
    """Return the line that stands under Claude Code's prompt. It covers those that the guard holds too."""
    held = holds.held_in(event.state, event.session, time.time())
    return {"text": held_notice([hold.ordered for hold in held.values()], event.session)}
