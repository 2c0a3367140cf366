"""A view in a frame whose top edge carries a title and column heads."""

from __future__ import annotations

from textual import events
from textual.app import ComposeResult
from textual.widget import Widget

from agenttop.text.lines import fit, line
from agenttop.text.styled import Text
from agenttop.widgets.bar import Bar


class Pane(Widget):
    def __init__(self, *views: Widget, id: str) -> None:
        super().__init__(id=id)
        self._views = views
        self._edge = Bar()
        self._title, self._heads = Text(), Text()

    def compose(self) -> ComposeResult:
        yield self._edge
        yield from self._views

    def entitle(self, title: Text, heads: Text | None = None) -> None:
        """The heads end where the view's rows do."""
        self._title, self._heads = title, heads or Text()
        self._edge.show(self._draw_edge)

    def _draw_edge(self, width: int) -> Text:
        focused = any(view.has_focus for view in self._views)
        border = "accent" if focused else "border"
        heads = line(self._heads, " ") if self._heads else Text()
        room = width - 4 - heads.cell_len
        title = fit(self._title, min(self._title.cell_len, room)).over("heading" if focused else "strong")
        return line(("╭ ", border), title, " ", ("─" * (room - title.cell_len), border), heads, ("╮", border))

    def on_descendant_focus(self) -> None:
        self._edge.show(self._draw_edge)

    def on_descendant_blur(self) -> None:
        self._edge.show(self._draw_edge)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._edge:
            next(view for view in self._views if view.display).focus()
