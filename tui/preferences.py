"""The one choice that is remembered between runs: the theme."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from agenttop.claude.values import read_small
from agenttop.themes.palettes import DARK, PALETTES

_MOST_BYTES = 1024


def load_theme(folder: Path) -> str:
    """Return the saved theme's name, or the dark theme's if none can be read."""
    with suppress(OSError, ValueError):
        name = read_small(folder / "theme", _MOST_BYTES).strip()
        if name in PALETTES:
            return name
    return DARK.name


def save_theme(folder: Path, name: str) -> None:
    """Remember the theme, or raise OSError."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "theme"
    path.touch()
    with path.open("r+", encoding="utf-8") as file:  # Not emptied first, so that a full disk loses nothing.
        file.write(f"{name}\n")
        file.truncate()
