"""A pane is a view in a frame, whose top edge carries a title and column heads."""

from __future__ import annotations

from textual import events
from textual.app import ComposeResult
from textual.widget import Widget

from agenttop.text.lines import fit, line
from agenttop.text.styled import Text
from agenttop.widgets.bar import Bar


class Pane(Widget):
    """A pane draws its own top edge, which lights up while one of its views has the focus."""

    def __init__(self, *views: Widget, id: str) -> None:
        super().__init__(id=id)
        self._views = views
        self._edge = Bar()
        self._title = Text()
        self._heads = Text()

    def compose(self) -> ComposeResult:
        yield self._edge
        yield from self._views

    def entitle(self, title: Text, heads: Text | None = None) -> None:
        """Set the title and the column heads. The heads end where the view's rows do."""
        self._title = title
        self._heads = heads or Text()
        self._edge.show(self._draw_edge)

    def _draw_edge(self, width: int) -> Text:
        if any(view.has_focus for view in self._views):
            border_style = "accent"
            title_style = "heading"
        else:
            border_style = "border"
            title_style = "strong"
        heads = line(self._heads, " ") if self._heads else Text()
        room = width - 4 - heads.cell_len  # The corners and the spaces around the title take four cells.
        title = fit(self._title, min(self._title.cell_len, room)).over(title_style)
        rule = "─" * (room - title.cell_len)
        return line(("╭ ", border_style), title, " ", (rule, border_style), heads, ("╮", border_style))

    def on_descendant_focus(self) -> None:
        self._edge.show(self._draw_edge)

    def on_descendant_blur(self) -> None:
        self._edge.show(self._draw_edge)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._edge:
            next(view for view in self._views if view.display).focus()
