"""From styled lines to what Textual draws."""

from __future__ import annotations

from datetime import tzinfo
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

from agenttop.model.text import ReadBody, ReadExcerpt
from agenttop.text import words
from agenttop.text.styled import Text
from agenttop.themes.palettes import DARK, PALETTES, Palette


class RenderContext(NamedTuple):
    """What widgets need of the outside world."""

    read: ReadBody
    excerpt: ReadExcerpt
    zone: tzinfo | None
    project: PurePath
    home: PurePath

    def short(self, path: str) -> str:
        return words.short_path(path, self.project, self.home)


def palette_of(widget: Widget) -> Palette:
    return PALETTES.get(widget.app.theme, DARK)


@cache
def console_of(palette: Palette) -> Console:
    return palette.console(force_terminal=True, legacy_windows=False)


class Painter(Widget):
    """A widget that draws its own lines. Name it after the base that it takes its styles from."""

    _base_style: Style | None = None

    @property
    def base_style(self) -> Style:
        """Textual works `rich_style` out from every ancestor each time, which costs more than a line does."""
        if self._base_style is None:
            self._base_style = self.rich_style
        return self._base_style

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._base_style = None

    def strip_of(self, text: Text, width: int, highlight: str = "") -> Strip:
        console = console_of(palette_of(self))
        strip = Strip(text.render(console)).adjust_cell_length(width)
        if highlight:
            # What has a background of its own, such as a match, keeps it.
            over = console.get_style(highlight)
            strip = Strip(
                [s if s.style and s.style.bgcolor else Segment(s.text, (s.style or over) + over) for s in strip], width
            )
        return strip.apply_style(self.base_style)
