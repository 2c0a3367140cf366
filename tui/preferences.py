"""The one choice that is remembered between runs: the theme."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from agenttop.claude.values import read_small
from agenttop.themes.palettes import DARK, PALETTES


def load_theme(folder: Path) -> str:
    with suppress(OSError, ValueError):
        if (name := read_small(folder / "theme", 1 << 10).strip()) in PALETTES:
            return name
    return DARK.name


def save_theme(folder: Path, name: str) -> None:
    """Raises OSError."""
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / "theme").touch()
    with path.open("r+", encoding="utf-8") as file:  # Not emptied first, so that a full disk loses nothing.
        file.write(f"{name}\n")
        file.truncate()
