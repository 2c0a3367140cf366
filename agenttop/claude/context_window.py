"""This module gives an agent's context window as Claude Code sees it, not the price list, and when it is compacted."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from agenttop.cost import model_names
from agenttop.model.agent import MAIN, Agent
from agenttop.model.environment import Environment

if TYPE_CHECKING:
    from agenttop.model.types import Catalog

USUAL_WINDOW = 200_000
LONG_WINDOW = 1_000_000
_LONG_MARK = "[1m]"  # A model's name ends in this to ask for the long window.
# From these releases on, a model has the long window without the mark.
_OPUS_LONG_SINCE = (4, 7)
_OTHERS_LONG_SINCE = (5,)
_WINDOW_ON_AN_API_KEY = 400_000  # What a long window counts as, for compaction.
_RESERVE = 33_000  # Compaction starts this far below the window.


def context_window(agent: Agent) -> int | None:
    """Return the window in tokens, or None before the agent's first response."""
    latest = agent.work.latest
    if latest is None:
        return None
    window = _window(latest.model, agent.work.requested_model or "", agent.work.environment)
    if window >= LONG_WINDOW:
        return window
    # A larger prompt shows that something we cannot see, such as the shell's variables, gave it more.
    turns = (request for request in agent.work.requests if request.model == latest.model and request.role == "turn")
    return LONG_WINDOW if any(request.context > window for request in turns) else window


def context_size(agent: Agent) -> int | None:
    """Return the tokens in the context. That is None just after a compaction, and where a gateway reports no usage."""
    latest = agent.work.latest
    if latest is None or not latest.context:
        return None
    compacted_at = agent.work.compacted_at
    if compacted_at is not None and compacted_at >= latest.at:
        return None
    return latest.context


def context_fill(agent: Agent) -> float | None:
    """Return the share of the window that is in use."""
    window = context_window(agent)
    size = context_size(agent)
    if not window or size is None:
        return None
    return size / window


def chosen_window(agent: Agent, catalog: Catalog) -> int | None:
    """Return the `autoCompactWindow` that the user has set for this agent. Its definition comes before the settings."""
    definition = catalog.find(agent.type) if agent.type and agent.type != MAIN else None
    if definition and definition.compact_window:
        return definition.compact_window
    return catalog.settings.compact_window


def compaction_point(agent: Agent, chosen: int | None, on_api_key: bool) -> int | None:
    """Return the size at which Claude Code compacts. `chosen` is the user's `autoCompactWindow`."""
    window = context_window(agent)
    latest = agent.work.latest
    if window is None or latest is None:
        return None
    usual = window
    if on_api_key and _is_long_by_itself(latest.model):
        usual = _WINDOW_ON_AN_API_KEY
    point = point_under(min(chosen or usual, window))
    if _went_on_beyond(agent, point + _RESERVE):  # Something that we cannot see has raised the point.
        return window - _RESERVE
    return point


def point_under(window: int) -> int:
    """Return the size at which Claude Code compacts a context that has this window."""
    return max(window - _RESERVE, _RESERVE)


def _went_on_beyond(agent: Agent, size: int) -> bool:
    """Say whether a turn larger than this was followed by another, with no compaction since."""
    compacted_at = agent.work.compacted_at or 0
    latest = agent.work.latest
    turns = (request for request in agent.work.requests if request.role == "turn" and request.at > compacted_at)
    return any(turn is not latest and turn.context > size for turn in turns)


@cache
def _window(model: str, asked: str, environment: Environment) -> int:
    if environment.window and environment.never_compacts:
        return environment.window
    if _is_long(model, asked) and not environment.no_long_window:
        return LONG_WINDOW
    if environment.window and model_names.canonical(model) is None:
        return environment.window
    return USUAL_WINDOW


def _is_long(model: str, asked: str) -> bool:
    if _LONG_MARK in model.lower():
        return True
    if _LONG_MARK in asked.lower() and model_names.may_be_same(asked, model):
        return True
    return _is_long_by_itself(model)


def _is_long_by_itself(model: str) -> bool:
    if not model_names.is_claude(model):
        return False
    since = _OPUS_LONG_SINCE if model_names.family(model) == "opus" else _OTHERS_LONG_SINCE
    return model_names.release(model) >= since
