"""Says whether anything would carry out a stop order in a session."""

from __future__ import annotations

from agenttop.control.plugin.bundle import KEY
from agenttop.control.state import plugin_marks
from agenttop.model.pause_words import LONGEST_HOLD_SECONDS, PLUGINS_HOLD_SECONDS, SHORTEST_HOLDING_TIMEOUT
from agenttop.model.stop_orders import lack_of_guard
from agenttop.model.types import Settings
from agenttop.world import World


def plugin_obeys(world: World, session_id: str) -> bool:
    """Return whether the plugin runs in that session now, and so would end a branch at once."""
    return plugin_marks.is_watching(world.state, session_id, world.clock())


def longest_hold(settings: Settings) -> float:
    """Return how many seconds a paused agent can be held: by a guard that has the time, else by the plugin."""
    timeout = max((hook.timeout for hook in settings.hooks if hook.stops), default=0)
    if timeout < SHORTEST_HOLDING_TIMEOUT:
        return PLUGINS_HOLD_SECONDS
    return min(timeout, LONGEST_HOLD_SECONDS)


def why_not_held(world: World, settings: Settings, session_id: str) -> str | None:
    """Explain why neither the plugin nor a guard would hold a paused agent, or return None if one would."""
    if plugin_obeys(world, session_id):
        return None
    if lack := why_not_obeyed(world, settings, session_id):
        return lack.replace("Stopping needs", "Pausing needs")
    hook = max((hook for hook in settings.hooks if hook.stops), key=lambda hook: hook.timeout)
    if hook.timeout >= SHORTEST_HOLDING_TIMEOUT:
        return None
    shared = ["--shared"] if hook.needs_path else []
    command = " ".join(["agenttop guard install", *shared, *hook.guard.limits])
    return f"This guard can hold a call for only {hook.timeout:g} seconds. In the project, run: {command}"


def why_not_obeyed(world: World, settings: Settings, session_id: str) -> str | None:
    """Explain why neither the plugin nor a guard would carry out an order, or return None if one would."""
    if plugin_obeys(world, session_id):
        return None
    lack = lack_of_guard(settings)
    if lack and settings.plugins.get(KEY):
        return f"The plugin does not run in this session. {lack}"
    return lack
