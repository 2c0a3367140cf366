"""The one choice that is remembered between runs: the theme."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from agenttop.themes.palettes import DARK, PALETTES


def load_theme(folder: Path) -> str:
    with suppress(OSError, ValueError):
        if (name := (folder / "theme").read_text(encoding="utf-8-sig").strip()) in PALETTES:
            return name
    return DARK.name


def save_theme(folder: Path, name: str) -> None:
    """Raises OSError."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "theme").write_text(f"{name}\n", encoding="utf-8")
