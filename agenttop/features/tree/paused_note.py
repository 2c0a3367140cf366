"""Words what a paused agent's row says: for how long it has been held, and what losing its cache will cost."""

from __future__ import annotations

from agenttop.cost.prices import Prices
from agenttop.features.profile.misses import next_expiry
from agenttop.model.agent import Agent
from agenttop.model.pause_words import FOR_THE_LIMIT
from agenttop.text import words
from agenttop.text.lines import first_that_fits, line
from agenttop.text.styled import Text


def paused_note(agent: Agent, prices: Prices | None, now: float, room: int) -> Text:
    """Return the fullest wording that fits, or else the shortest."""
    held_for = words.duration(max(0, now - (agent.paused_at or now)))
    short = f"paused {held_for}"
    full = f"{short} for the limit" if agent.reason == FOR_THE_LIMIT else short
    expiry = next_expiry(agent, prices) if prices else None
    if expiry is None:
        wordings = [full, short]
    elif expiry.at > now:
        cost = words.dollars(expiry.cost)
        left = words.duration(expiry.at - now)
        wordings = [f"{full}; cache lasts {left}, then +{cost}", f"{short}, +{cost} in {left}", f"{short} +{cost}"]
    else:
        cost = words.dollars(expiry.cost)
        wordings = [f"{full}; cache lost, +{cost}", f"{short} +{cost}"]
    choices = [line((wording, "paused")) for wording in wordings]
    return first_that_fits(choices, room)
