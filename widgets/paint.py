"""This module turns styled lines into the strips that Textual draws."""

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
    """This record holds what widgets need of the outside world."""

    read: ReadBody
    excerpt: ReadExcerpt
    zone: tzinfo | None
    project: PurePath
    home: PurePath

    def short(self, path: str) -> str:
        """Return a path relative to the project or the home folder, where that is possible."""
        return words.short_path(path, self.project, self.home)


def palette_of(widget: Widget) -> Palette:
    return PALETTES.get(widget.app.theme, DARK)


@cache
def console_of(palette: Palette) -> Console:
    return palette.console(force_terminal=True, legacy_windows=False)


class Painter(Widget):
    """A painter draws its own lines. List it after the base class that a widget takes its styles from."""

    _base_style: Style | None = None

    @property
    def base_style(self) -> Style:
        """Return `rich_style`, cached. Textual works it out from every ancestor, which costs more than a line."""
        if self._base_style is None:
            self._base_style = self.rich_style
        return self._base_style

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._base_style = None

    def strip_of(self, text: Text, width: int, highlight: str = "") -> Strip:
        """Return a line padded or cut to the width. `highlight` names a style to lay over all of it."""
        console = console_of(palette_of(self))
        strip = Strip(text.render(console)).adjust_cell_length(width)
        if highlight:
            style = console.get_style(highlight)
            strip = Strip([_highlighted(segment, style) for segment in strip], width)
        return strip.apply_style(self.base_style)


def _highlighted(segment: Segment, highlight: Style) -> Segment:
    if not segment.style:
        return Segment(segment.text, highlight)
    if segment.style.bgcolor:  # What has a background of its own, such as a match, keeps it.
        return segment
    return Segment(segment.text, segment.style + highlight)
