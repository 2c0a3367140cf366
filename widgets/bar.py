"""This module has the base of every widget that is one line high."""

from __future__ import annotations

from collections.abc import Callable

from textual.strip import Strip

from agenttop.text.styled import Text
from agenttop.widgets.paint import Painter


class Bar(Painter):
    """A bar shows one line, and draws it again whenever its width changes."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._draw: Callable[[int], Text] = lambda _: Text()
        self._shown = Text()

    def show(self, draw: Callable[[int], Text]) -> None:
        """Show the line that `draw` makes for a width. Nothing repaints if it is the same line."""
        self._draw = draw
        text = draw(self.size.width)
        if text != self._shown:
            self._shown = text
            self.refresh()

    def on_resize(self) -> None:
        self.show(self._draw)

    def render_line(self, y: int) -> Strip:
        return self.strip_of(self._shown, self.size.width)
