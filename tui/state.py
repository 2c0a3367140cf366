"""The one owner of the view state."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from textual.reactive import var

from agenttop.tui.screens.steady import SteadyScreen
from agenttop.widgets.view_state import ViewState


class StateOwner(SteadyScreen[None]):
    """A screen that holds the view state, and is the only one to replace it."""

    state = var(ViewState(), init=False)

    def observed(self) -> dict[str, Any]:
        """Return the fields that are not chosen but come about, such as the focus and the row under a cursor."""
        return {}

    def change(self, **fields: Any) -> None:
        """Change these fields, which is the only way to a new state. Every bound widget has drawn it on return."""
        state = changed(self.state, self.observed() | fields)
        while state is not self.state:
            self.state = state
            # Drawing can move a cursor, as when its row has gone.
            state = changed(self.state, self.observed())

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        classes = _css_classes(state)
        if classes != _css_classes(before):
            self.update_classes(classes)


def changed(state: ViewState, fields: dict[str, Any]) -> ViewState:
    """Return the state with these fields and what follows from them, or the same record if nothing differs."""
    changes = {name: value for name, value in fields.items() if _differs(state, name, value)}
    if not changes:
        return state
    if changes.get("focus") in ("agents", "types"):
        changes["source"] = changes["focus"]
    # A field that the caller names wins over one that only follows.
    for name, value in _consequences(changes).items():
        if name not in fields:
            changes[name] = value
    return replace(state, **changes)


def _differs(state: ViewState, name: str, value: object) -> bool:
    current = getattr(state, name)
    if value is current:
        return False
    return name == "frame" or value != current  # To compare two frames would walk every agent.


def _consequences(changes: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that these changes reset."""
    reset: dict[str, Any] = {}
    if "focus" in changes and changes["focus"] != "report":
        reset["report"] = None
    if changes.get("zoomed") is False:
        reset["way_back"] = ()
    if changes.keys() & {"agent_row", "source", "tab"}:
        reset["open_step"] = None
    return reset


def _css_classes(state: ViewState) -> dict[str, bool]:
    """Return the CSS classes that the state turns on and off. Nothing reads them back."""
    return {
        "zoomed": state.zoomed,
        "reporting": state.report is not None,
        "no-types": state.hides_types,
        "timeline": state.timeline,
        "finding": state.focus == "find",
        "guarded": bool(state.frame and (state.frame.graph.catalog.settings.hooks or state.frame.orders)),
    }
