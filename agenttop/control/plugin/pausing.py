"""Holds a paused agent before its next request, and words the line that tells the user of it."""

import time

from agenttop.control.holding.facts import facts_of
from agenttop.control.holding.waiting import Place, wait
from agenttop.control.hook_event import Event
from agenttop.control.plugin.relay import Answer
from agenttop.control.plugin.stopping import Roster
from agenttop.control.state import holds, pauses
from agenttop.model.order_words import NOTICE
from agenttop.model.pause_words import LONGEST_HOLD_SECONDS, TOO_LONG_NOTICE, held_notice

_FRESH_SECONDS = 2
_SECONDS_A_RUN = 8 * 60  # Claude Code ends a plugin's process after ten minutes, so the plugin then asks again.


def on_hold(event: Event) -> Answer:
    """Answer once the agent may go on. `heldSince` in the answer asks the plugin to come back with that."""
    place = _place_of(event)
    if place is None or place.pause_over() is None:
        return {}
    now = time.time()
    since = event.fields.get("heldSince")
    if not isinstance(since, float | int):
        since = now
        facts_of(event, _FRESH_SECONDS)  # This ends a pause that an earlier process of the session left.
    time_limit = since + LONGEST_HOLD_SECONDS
    if wait(place, place.pause_over, since, min(time_limit, now + _SECONDS_A_RUN)) == "released":
        return {"lastWords": NOTICE} if place.is_under_stop_order() else {}
    if time.time() < time_limit:
        return {"heldSince": since}
    return {"lastWords": TOO_LONG_NOTICE}


def on_held(event: Event) -> Answer:
    """Return the line that stands under Claude Code's prompt. It covers those that the guard holds too."""
    held = holds.held_in(event.state, event.session, time.time())
    return {"text": held_notice([hold.ordered for hold in held.values()], event.session)}


def _place_of(event: Event) -> Place | None:
    """Return None for an unlisted agent that no pause names. It may be a compaction of the main conversation."""
    if not event.state:
        return None
    roster = Roster(event)
    is_named = any(event.agent in (pause.order.agent, *pause.order.below) for pause in pauses.standing(event.state))
    if event.agent not in roster.agents and not is_named:
        return None
    return Place(event.state, event.session, roster.ancestry(event.agent))
