"""Which settings files Claude Code reads, for the folder where it starts."""

from __future__ import annotations

import os
from pathlib import Path

from agenttop.claude.layout import entries, folders_up
from agenttop.claude.values import read_small
from agenttop.model.record import Record

_MAX_POINTER_BYTES = 1 << 20


class SettingsFiles(Record, frozen=True, kw_only=True):
    """The lowest in precedence first, within each kind too."""

    user: Path
    shared: Path
    local: tuple[Path, ...]  # The starting folder's, then the repository's.
    managed: tuple[Path, ...]

    @property
    def in_order(self) -> list[Path]:
        return list(dict.fromkeys([self.user, self.shared, *self.local, *self.managed]))


def settings_files(config: Path, start: Path, home: Path, managed: Path) -> SettingsFiles:
    root = main_checkout(folders_up(start, home)[-1])
    folders = [start] if root in (None, start, home) else [start, root]
    drop_ins = (entry for entry in entries(managed / "managed-settings.d") if not entry.name.startswith("."))
    return SettingsFiles(
        user=config / "settings.json",
        shared=start / ".claude" / "settings.json",
        local=tuple(folder / ".claude" / "settings.local.json" for folder in folders if folder),
        managed=(
            managed / "managed-settings.json",
            *map(Path, sorted(entry.path for entry in drop_ins if entry.name.endswith(".json"))),
        ),
    )


def main_checkout(root: Path) -> Path | None:
    """None outside git. A submodule, or a worktree of a bare repository, is its own."""
    if not os.path.exists(root / ".git"):
        return None
    try:
        private = root / read_small(root / ".git", _MAX_POINTER_BYTES).removeprefix("gitdir:").strip()
        common = Path(os.path.realpath(private / read_small(private / "commondir", _MAX_POINTER_BYTES).strip()))
    except (OSError, ValueError):
        return root
    return common.parent if common.name == ".git" else root
