"""This module searches for an `autoCompactWindow` that would have made some agents cheaper."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agenttop.claude.context_window import point_under
from agenttop.features.profile.changes import SMALLEST_WINDOW, CannotForecast, Change, file_for
from agenttop.features.profile.savings import EditableType, Saving
from agenttop.features.profile.what_if import WhatIf
from agenttop.model.agent import MAIN, Agent
from agenttop.model.types import Catalog

_WINDOWS = (600_000, 400_000, 300_000, 200_000, 150_000, SMALLEST_WINDOW)
# Each compaction loses detail and takes a minute or so. A larger window is preferred if it saves this much of the most.
_NEARLY_AS_MUCH = 0.85
_LEAST_SHARE = 0.05  # A saving below this share of the cost is within the error of a forecast about context.


def smaller_windows(
    agents: Sequence[Agent], types: Sequence[EditableType], what_if: WhatIf, catalog: Catalog
) -> Iterator[Saving]:
    """Yield the best window for the setting, and for each type that the user can edit."""
    setting = catalog.settings.compact_window
    for_types: list[Saving] = []
    for editable in types:
        configured = editable.definition.compact_window or setting
        for_types += _best_window(editable.definition.name, editable.agents, configured, what_if, catalog)
    yield from for_types
    for saving in _best_window(MAIN, agents, setting, what_if, catalog):
        # The setting reaches subagents too. Where one type is all that it would help, that type's row has said it.
        if not any(saving.saves <= other.saves for other in for_types):
            yield saving


def _best_window(
    name: str, agents: Sequence[Agent], configured: int | None, what_if: WhatIf, catalog: Catalog
) -> Iterator[Saving]:
    """Yield the window to advise, if any pays when files must be read again."""
    least = _LEAST_SHARE * sum([agent.own.priced for agent in agents])
    tried = _savings(name, _windows_to_try(agents, configured), what_if, catalog)
    savings = [saving for saving in tried if saving.saves > least]
    if savings:
        most = max(saving.saves for saving in savings)
        yield next(saving for saving in savings if saving.saves >= most * _NEARLY_AS_MUCH)


def _windows_to_try(agents: Sequence[Agent], configured: int | None) -> list[int]:
    """Return the windows that some agent would have filled, and that are smaller than any that is set now."""
    peak = max([request.context for agent in agents for request in agent.work.requests], default=0)
    filled = [window for window in _WINDOWS if point_under(window) < peak]
    return [window for window in filled if configured is None or window < configured]


def _savings(name: str, windows: list[int], what_if: WhatIf, catalog: Catalog) -> Iterator[Saving]:
    for window in windows:
        change = Change(type=name, key="autoCompactWindow", value=str(window))
        path = file_for(change, catalog)
        if path is None:
            return
        try:
            forecast = what_if.forecast([change], reads_again=True)
        except CannotForecast:
            return
        yield Saving(changes=(change,), paths=(path,), saves=-forecast.added_dollars, compactions=forecast.compactions)
