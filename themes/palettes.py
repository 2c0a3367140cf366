"""The named styles that everything is drawn in. No Textual here: the printed commands use them too."""

from __future__ import annotations

from typing import Any, NamedTuple

from rich.console import Console
from rich.theme import Theme


class Palette(NamedTuple):
    """One theme's colours, as rich writes them."""

    name: str
    dark: bool
    background: str
    surface: str
    text: str
    muted: str
    faint: str
    blue: str
    cyan: str
    green: str
    yellow: str
    red: str
    magenta: str
    cursor: str
    blurred_cursor: str
    linked: str  # The style of rows that belong to the row selected in the other pane.
    code: str  # The theme for syntax highlighting.

    def styles(self) -> dict[str, str]:
        """Return rich's style for each name that a line can use."""
        on_colour = "black" if self.background == "default" else self.background
        return {
            "muted": self.muted,
            "faint": self.faint,
            "border": "bright_black" if self.faint == "dim" else self.faint,
            "strong": "bold",
            "accent": self.blue,
            "heading": f"bold {self.blue}",
            "key": f"bold {self.blue}",
            "tab": f"bold underline {self.blue}",
            "cursor": self.cursor,
            "cursor.blurred": self.blurred_cursor,
            "linked": self.linked,
            "match": f"{on_colour} on {self.yellow}",
            "match.current": f"bold {on_colour} on {self.magenta}",
            "banner.alert": f"bold {on_colour} on {self.yellow}",
            "banner.error": f"bold {on_colour} on {self.red}",
            "banner.note": f"{on_colour} on {self.blue}",
            "error": self.red,
            "warning": self.yellow,
            "note": self.cyan,
            "running": self.cyan,
            "waiting": self.blue,
            "asking": f"bold {self.yellow}",
            "paused": self.yellow,
            "idle": self.muted,
            "done": self.green,
            "failed": self.red,
            "stopped": self.yellow,
            "refused": self.magenta,
            "lost": self.red,
            "cache-miss": self.red,
            "setup": self.yellow,
            "tool": self.blue,
            "output": self.green,
            "prompt": self.cyan,
            "child": self.magenta,
            "compaction": self.cyan,
            "other": self.muted,
            "block": f"{on_colour} on {self.blue}",
            "block.next": f"{on_colour} on {self.cyan}",
            "block.outside": self.linked,
            **{f"markdown.h{level}": f"bold {self.blue}" for level in range(1, 7)},
            "markdown.code": self.cyan,
            "markdown.block_quote": self.muted,
            "markdown.hr": self.faint,
            "markdown.item.bullet": self.blue,
            "markdown.item.number": self.blue,
            "markdown.link": self.blue,
            "markdown.link_url": f"underline {self.blue}",
            "markdown.list": self.blue,
            "markdown.table.border": self.faint,
            "markdown.table.header": "bold",
        }

    def console(self, **options: Any) -> Console:
        """Return a console that knows these styles, and takes no string for markup."""
        return Console(theme=Theme(self.styles()), markup=False, emoji=False, highlight=False, **options)


DARK = Palette(
    name="dark",
    dark=True,
    background="#15181e",
    surface="#1e222b",
    text="#d5dae3",
    muted="#8d96a8",
    faint="#4d5668",
    blue="#7fa9f5",
    cyan="#5fd0d8",
    green="#8ccf7e",
    yellow="#ecc069",
    red="#f47c84",
    magenta="#c99bf2",
    cursor="bold on #2d3c5c",
    blurred_cursor="on #232935",
    linked="on #232935",
    code="ansi_dark",
)
LIGHT = Palette(
    name="light",
    dark=False,
    background="#fbfaf7",
    surface="#efede7",
    text="#262b35",
    muted="#626b7a",
    faint="#b0b5bf",
    blue="#2458c5",
    cyan="#087582",
    green="#28772f",
    yellow="#966000",
    red="#c22a38",
    magenta="#8340bd",
    cursor="bold on #d5e1f8",
    blurred_cursor="on #ebebe9",
    linked="on #ebebe9",
    code="ansi_light",
)
TERMINAL = Palette(
    name="terminal",
    dark=True,
    background="default",
    surface="default",
    text="default",
    muted="dim",
    faint="dim",
    blue="blue",
    cyan="cyan",
    green="green",
    yellow="yellow",
    red="red",
    magenta="magenta",
    cursor="bold reverse default",
    blurred_cursor="bold underline",
    linked="bold",
    code="ansi_dark",
)
PALETTES = {palette.name: palette for palette in (DARK, LIGHT, TERMINAL)}
