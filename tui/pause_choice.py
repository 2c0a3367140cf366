"""The second choice in `x`'s dialog, which pauses the branch or lets it go on."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from agenttop.control.obedience import longest_hold, plugin_obeys
from agenttop.features.profile.misses import next_expiry
from agenttop.live.frame import Frame
from agenttop.model.agent import Agent
from agenttop.model.pause_words import LONGEST_HOLD_SECONDS
from agenttop.model.session import Session
from agenttop.model.stop_orders import order_over, stopping
from agenttop.sessions.pause_orders import pause_branch, release_branch, waits_for_the_limit
from agenttop.text import words
from agenttop.world import World


class PauseChoice(NamedTuple):
    """A choice has its words for the dialog, and the change that it makes, which raises OSError."""

    verb: str
    detail: str
    change: Callable[[], None]
    needs_a_holder: bool = False  # It has no effect unless the plugin or a guard can hold agents.


def pause_choice(world: World, folder: str, frame: Frame, session: Session, agent: Agent) -> PauseChoice:
    if paused := order_over(session, agent, frame.pauses):
        whose = "its pause" if paused.id == agent.id else f'the pause of "{paused.description}"'
        return PauseChoice("go on", f"p lifts {whose}.", partial(release_branch, world, folder, session, paused))
    if waits_for_the_limit(session, agent):
        detail = "p lets it work on through this five-hour window."
        return PauseChoice("go on", detail, partial(release_branch, world, folder, session, agent))
    longest = words.age(longest_hold(frame.graph.catalog.settings))
    if not frame.graph.catalog.settings.hooks and not plugin_obeys(world, session.id):
        longest = words.age(LONGEST_HOLD_SECONDS)  # The dialog then installs the guard.
    detail = f"p pauses for up to {longest}{_cache_at_stake(frame, session, agent, world.clock())}."
    return PauseChoice("pause", detail, partial(pause_branch, world, folder, session, agent), needs_a_holder=True)


def _cache_at_stake(frame: Frame, session: Session, top: Agent, now: float) -> str:
    """Say when the branch's first cache expires, and what it costs to lose them all."""
    expiries = [next_expiry(session.agents[agent], frame.prices) for agent in stopping(session, [top.id])]
    coming = [expiry for expiry in expiries if expiry and expiry.at > now]
    if not coming:
        return ""
    left = words.duration(min(expiry.at for expiry in coming) - now)
    cost = words.dollars(sum(expiry.cost for expiry in coming))
    return f" (its cache lasts {left}; to lose it costs {cost})"
