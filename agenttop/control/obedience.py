"""Says whether anything would carry out a stop order in a session."""

from __future__ import annotations

from agenttop.control.plugin.bundle import KEY
from agenttop.control.state import plugin_marks
from agenttop.model.stop_orders import lack_of_guard
from agenttop.model.types import Settings
from agenttop.world import World


def plugin_obeys(world: World, session_id: str) -> bool:
    """Return whether the plugin runs in that session now, and so would end a branch at once."""
    return plugin_marks.is_watching(world.state, session_id, world.clock())


def why_not_obeyed(world: World, settings: Settings, session_id: str) -> str | None:
    """Explain why neither the plugin nor a guard would carry out an order, or return None if one would."""
    if plugin_obeys(world, session_id):
        return None
    lack = lack_of_guard(settings)
    if lack and settings.plugins.get(KEY):
        return f"The plugin does not run in this session. {lack}"
    return lack
