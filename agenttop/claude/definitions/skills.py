"""This module says whether a skill runs as an agent of its own."""

from __future__ import annotations

from contextlib import suppress
from glob import escape
from pathlib import Path

from agenttop.claude.definitions.definition import MAX_DEFINITION_BYTES
from agenttop.claude.definitions.front_matter import Unloadable, parse
from agenttop.claude.file_names import SETTINGS_FOLDER
from agenttop.claude.layout import folders_up
from agenttop.claude.values import read_small


def is_forked(skill: str, config: Path, start: Path, home: Path) -> bool:
    """Say whether the skill has `context: fork`. One on no disk that we know of, such as a bundled one, has not."""
    plugin, _, name = skill.strip().removeprefix("/").rpartition(":")
    if not name or any(character in plugin + name for character in "/\\\0"):  # A name must not act as a path.
        return False
    if plugin:
        folders = list(config.glob(f"plugins/*/*/{escape(plugin)}/*"))
    else:
        folders = [config, *(folder / SETTINGS_FOLDER for folder in folders_up(start, home))]
    for folder in folders:
        for path in (folder / "skills" / name / "SKILL.md", folder / "commands" / f"{name}.md"):
            with suppress(OSError, ValueError, Unloadable):
                return parse(read_small(path, MAX_DEFINITION_BYTES)).fields.get("context") == "fork"
    return False
