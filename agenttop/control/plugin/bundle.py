"""Keeps the folder from which Claude Code loads the plugin. It is a marketplace with that one plugin in it.

It lies in agenttop's data folder and not in the package, so that Claude Code still finds it once agenttop has gone.
"""

from __future__ import annotations

import json
import os
from pathlib import Path

from agenttop import __version__
from agenttop.claude.plugins import MANIFEST_FOLDER
from agenttop.control.state.folder import name_for, read, write
from agenttop.folders import data_folder

NAME = "agenttop"  # Of both the plugin and its marketplace.
KEY = f"{NAME}@{NAME}"

_SHIPPED = Path(__file__).with_name("files")
_DESCRIPTION = "See inside nested subagents with /top, and stop a branch at once."
_PROGRAM_FILE = "hooks/program.js"
_PROGRAM_PREFIX = "export const PROGRAM = "


def folder_for(claude_dir: Path) -> Path:
    """Return the folder. Each config folder has its own, so that uninstalling from one leaves the others whole."""
    return data_folder() / "plugins" / name_for(os.path.realpath(claude_dir))


def create(claude_dir: Path, program: list[str]) -> None:
    """Write the plugin, which will run agenttop with these words. This raises OSError."""
    folder = folder_for(claude_dir)
    _write_changed(folder, {_PROGRAM_FILE: f"{_PROGRAM_PREFIX}{json.dumps(program)}\n".encode()})
    _write_changed(folder, _shipped_files())


def refresh(claude_dir: Path) -> None:
    """Bring an installed plugin up to this release, so that an upgrade needs no install. This raises OSError."""
    if program_of(claude_dir):
        _write_changed(folder_for(claude_dir), _shipped_files())


def program_of(claude_dir: Path) -> list[str]:
    """Return the words with which the installed plugin runs agenttop. There are none if that file is gone."""
    text = read(str(folder_for(claude_dir) / _PROGRAM_FILE)).decode(errors="replace")
    try:
        return [str(word) for word in json.loads(text.removeprefix(_PROGRAM_PREFIX))]
    except (ValueError, TypeError):
        return []


def written_at(claude_dir: Path) -> float:
    """Return when the plugin was installed. This raises OSError."""
    return (folder_for(claude_dir) / _PROGRAM_FILE).stat().st_mtime


def _shipped_files() -> dict[str, bytes]:
    plugin = {"name": NAME, "version": __version__, "description": _DESCRIPTION, "author": {"name": NAME}}
    listing = {"name": NAME, "source": "./", "description": _DESCRIPTION}
    marketplace = {"name": NAME, "owner": {"name": NAME}, "description": _DESCRIPTION, "plugins": [listing]}
    files = {
        f"{MANIFEST_FOLDER}/plugin.json": json.dumps(plugin, indent=2).encode(),
        f"{MANIFEST_FOLDER}/marketplace.json": json.dumps(marketplace, indent=2).encode(),
    }
    for path in _SHIPPED.rglob("*"):
        if path.is_file():
            files[path.relative_to(_SHIPPED).as_posix()] = path.read_bytes()
    return files


def _write_changed(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        path = str(folder / name)
        if read(path) != content:
            write(path, content)
