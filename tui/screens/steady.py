"""Input and sizes reach a screen through queues, so some arrive when they no longer hold."""

from __future__ import annotations

from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.command import CommandList
from textual.screen import Screen

from agenttop.tui.compat import CompatPalette

Result = TypeVar("Result")


class SteadyScreen(Screen[Result]):
    """Acts and closes only while it is on top, so that an input that comes twice at once counts once."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.is_active and self.is_mounted

    def dismiss(self, result: Result | None = None) -> AwaitComplete:
        return super().dismiss(result) if self.is_active else AwaitComplete()

    async def on_event(self, event: events.Event) -> None:
        # A layout at a new size posts that size again, so two sizes in the queue would take turns for ever.
        # A terminal of 0×0 starts with two, since Textual and rich guess differently.
        if not isinstance(event, events.Resize) or event.size == self.app.size:
            await super().on_event(event)


class _SteadyList(CommandList):
    """The palette's list of commands, which ignores a click on a row that has gone."""

    def on_click(self, event: events.Click) -> None:
        """Textual raises for a click on a row that typing has taken away since it was painted."""
        if event.style.meta.get("option", -1) >= self.option_count:
            event.prevent_default()


class SteadyPalette(CompatPalette, SteadyScreen[None]):
    """The command palette, made proof against input that comes late or twice."""

    def compose(self) -> ComposeResult:
        for widget in super().compose():
            yield _SteadyList() if isinstance(widget, CommandList) else widget
