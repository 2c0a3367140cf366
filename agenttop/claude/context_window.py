"""An agent's context window, which is Claude Code's and not the price list's, and when it is compacted."""

from __future__ import annotations

from functools import cache

from agenttop.cost import model_names
from agenttop.model.agent import Agent
from agenttop.model.environment import Environment

USUAL_WINDOW, LONG_WINDOW = 200_000, 1_000_000
_WINDOW_ON_AN_API_KEY = 400_000  # What a long window counts as, for compaction.
_RESERVE = 33_000  # Compaction starts this far below the window.


def context_window(agent: Agent) -> int | None:
    if (latest := agent.work.latest) is None:
        return None
    window = _window(latest.model, agent.work.requested_model or "", agent.work.environment)
    if window >= LONG_WINDOW:
        return window
    # A larger prompt shows that something we cannot see, such as the shell's variables, gave it more.
    turns = (request for request in agent.work.requests if request.model == latest.model and request.role == "turn")
    return LONG_WINDOW if any(request.context > window for request in turns) else window


def context_size(agent: Agent) -> int | None:
    """None after a compaction, until the next response tells, and where a gateway reports no usage."""
    latest, compacted_at = agent.work.latest, agent.work.compacted_at
    if latest is None or not latest.context:
        return None
    return latest.context if compacted_at is None or compacted_at < latest.at else None


def context_fill(agent: Agent) -> float | None:
    window, size = context_window(agent), context_size(agent)
    return size / window if window and size is not None else None


def compaction_point(agent: Agent, chosen_window: int | None, on_api_key: bool) -> int | None:
    """The size at which Claude Code compacts. `chosen_window` is the user's `autoCompactWindow`."""
    window, latest = context_window(agent), agent.work.latest
    if window is None or latest is None:
        return None
    usual = _WINDOW_ON_AN_API_KEY if on_api_key and _is_long_by_itself(latest.model) else window
    point = max(min(chosen_window or usual, window) - _RESERVE, _RESERVE)
    # A turn that followed a larger one with no compaction shows that something we cannot see has raised it.
    since = (r for r in agent.work.requests if r.role == "turn" and r.at > (agent.work.compacted_at or 0))
    return window - _RESERVE if any(r is not latest and r.context > point + _RESERVE for r in since) else point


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
    is_marked = "[1m]" in model.lower() or ("[1m]" in asked.lower() and model_names.may_be_same(asked, model))
    return is_marked or _is_long_by_itself(model)


def _is_long_by_itself(model: str) -> bool:
    release = model_names.release(model) if model_names.is_claude(model) else ()
    return release >= ((4, 7) if model_names.family(model) == "opus" else (5,))
