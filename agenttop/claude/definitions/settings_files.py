"""This module says which settings files Claude Code reads, for the folder where it starts."""

from __future__ import annotations

import os
from pathlib import Path

from agenttop.claude.file_names import SETTINGS_FOLDER
from agenttop.claude.layout import folder_entries, folders_up
from agenttop.claude.values import read_small
from agenttop.model.record import Record

_MAX_POINTER_BYTES = 1 << 20


class SettingsFiles(Record, frozen=True, kw_only=True):
    """These are the files that may exist. The lowest in precedence comes first, within each kind too."""

    user: Path
    shared: Path
    local: tuple[Path, ...]  # The starting folder's, then the repository's.
    managed: tuple[Path, ...]

    @property
    def in_order(self) -> list[Path]:
        return list(dict.fromkeys([self.user, self.shared, *self.local, *self.managed]))


def settings_files(config: Path, start: Path, home: Path, managed: Path) -> SettingsFiles:
    local_folders = [start]
    root = main_checkout(folders_up(start, home)[-1])
    if root is not None and root not in (start, home):
        local_folders.append(root)
    return SettingsFiles(
        user=config / "settings.json",
        shared=start / SETTINGS_FOLDER / "settings.json",
        local=tuple(folder / SETTINGS_FOLDER / "settings.local.json" for folder in local_folders),
        managed=(managed / "managed-settings.json", *_drop_ins(managed / "managed-settings.d")),
    )


def _drop_ins(folder: Path) -> list[Path]:
    names = sorted(entry.name for entry in folder_entries(folder))
    return [folder / name for name in names if name.endswith(".json") and not name.startswith(".")]


def main_checkout(root: Path) -> Path | None:
    """Return the checkout that a worktree belongs to, or None outside git.

    A submodule, or a worktree of a bare repository, is its own.
    """
    if not os.path.exists(root / ".git"):
        return None
    try:
        # In a worktree, .git is a file that names its private folder, which in turn names the common one.
        private = root / read_small(root / ".git", _MAX_POINTER_BYTES).removeprefix("gitdir:").strip()
        pointer = read_small(private / "commondir", _MAX_POINTER_BYTES).strip()
        common = Path(os.path.realpath(private / pointer))
    except (OSError, ValueError):
        return root
    return common.parent if common.name == ".git" else root
