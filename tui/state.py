"""The one owner of the view state."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from textual.reactive import var

from agenttop.tui.screens.steady import SteadyScreen
from agenttop.widgets.view_state import ViewState


class StateOwner(SteadyScreen[None]):
    state = var(ViewState(), init=False)

    def observed(self) -> dict[str, Any]:
        """The fields that are not chosen but come about, such as the focus and the row under a cursor."""
        return {}

    def change(self, **fields: Any) -> None:
        """The only way to a new state. Every bound widget has drawn it when this returns."""
        # Drawing can move a cursor, as when its row has gone.
        while (state := changed(self.state, self.observed() | fields)) is not self.state:
            self.state, fields = state, {}

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        classes = _classes(state)
        if classes != _classes(before):
            self.update_classes(classes)


def changed(state: ViewState, fields: dict[str, Any]) -> ViewState:
    """The same record if nothing differs."""
    news = {
        name: value
        for name, value in fields.items()
        if value is not getattr(state, name) and (name == "frame" or value != getattr(state, name))
    }
    if news.get("focus") in ("agents", "types"):
        news["source"] = news["focus"]
    if news.get("focus", "report") != "report" and "report" not in fields and state.report:
        news["report"] = None
    if news.get("zoomed") is False and "way_back" not in fields:
        news["way_back"] = ()
    if "open_step" not in fields and news.keys() & {"agent_row", "source", "tab"}:
        news["open_step"] = None
    return replace(state, **news) if news else state


def _classes(state: ViewState) -> dict[str, bool]:
    """For the stylesheet. Nothing reads them back."""
    return {
        "zoomed": state.zoomed,
        "reporting": state.report is not None,
        "no-types": state.hides_types,
        "timeline": state.timeline,
        "finding": state.focus == "find",
        "guarded": bool(state.frame and (state.frame.graph.catalog.settings.hooks or state.frame.orders)),
    }
