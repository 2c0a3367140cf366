"""The palettes as Textual themes, which colour the borders, scrollbars and command palette."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from textual.theme import BUILTIN_THEMES, Theme

from agenttop.themes.palettes import DARK, LIGHT, TERMINAL, Palette

STYLESHEET = Path(__file__).with_name("app.tcss")


def _theme(palette: Palette) -> Theme:
    return Theme(
        name=palette.name,
        dark=palette.dark,
        primary=palette.blue,
        secondary=palette.cyan,
        accent=palette.blue,
        warning=palette.yellow,
        error=palette.red,
        success=palette.green,
        foreground=palette.text,
        background=palette.background,
        surface=palette.surface,
        panel=palette.surface,
        variables={
            "border": palette.blue,
            "border-blurred": palette.faint,
            "scrollbar": palette.faint,
            "scrollbar-background": palette.background,
            "block-cursor-background": palette.cursor.rpartition(" ")[2],
            "block-cursor-foreground": palette.text,
        },
    )


# The terminal theme keeps the user's own colours, so it builds on Textual's ANSI theme.
_ANSI = BUILTIN_THEMES["ansi-dark"]
_ANSI_EDGES = {"border": "ansi_blue", "border-blurred": "ansi_bright_black", "scrollbar": "ansi_bright_black"}
THEMES = (
    _theme(DARK),
    _theme(LIGHT),
    replace(_ANSI, name=TERMINAL.name, variables=_ANSI.variables | _ANSI_EDGES),
)
