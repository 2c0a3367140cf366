"""Works out the edits that a saving asks for, makes them, and takes them back."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from agenttop.claude.file_names import SETTINGS_FOLDER
from agenttop.control.install.settings_file import read_text, write_atomically
from agenttop.features.profile.patch import edits_for, file_hunks
from agenttop.features.profile.savings import Saving
from agenttop.model.record import Record
from agenttop.model.types import Catalog
from agenttop.world import World


class FileEdit(Record, frozen=True, kw_only=True):
    """An edit holds a file's text before and after. None stands for no file."""

    path: Path
    old: str | None
    new: str | None

    def reversed(self) -> FileEdit:
        return FileEdit(path=self.path, old=self.new, new=self.old)

    def hunks(self) -> str:
        """Return the diff, without any line that may hold a secret."""
        return "".join(file_hunks(self.path, self.old or "", self.new or ""))


class Proposal(Record, frozen=True, kw_only=True):
    """A proposal is a saving with its edits. They are made together or not at all, as the forecast is for them all."""

    saving: Saving
    edits: list[FileEdit]
    obstacles: list[str]  # Each is a sentence that says why agenttop does not apply it.
    is_manual: bool  # Some change has no file, so only the user can make it.

    @property
    def can_be_applied(self) -> bool:
        return bool(self.edits) and not self.obstacles and not self.is_manual


def propose(saving: Saving, catalog: Catalog, world: World, root: Path) -> Proposal:
    """Return the edits to the files as they are now. `root` is the project's folder."""
    changes = zip(saving.changes, saving.paths, strict=True)
    in_files = [(change, path) for change, path in changes if path and not change.moves_work]
    texts, obstacles = edits_for(in_files, catalog, root=None)
    edits = []
    for path, text in texts.items():
        if text.old == text.new:
            continue
        edits.append(FileEdit(path=path, old=text.old if path.exists() else None, new=text.new))
        if obstacle := _obstacle_to_writing(path, world, root):
            obstacles.append(obstacle)
    is_manual = len(in_files) < len(saving.changes)
    return Proposal(saving=saving, edits=edits, obstacles=list(dict.fromkeys(obstacles)), is_manual=is_manual)


def make(edits: Sequence[FileEdit]) -> None:
    """Make all of the edits or none. This raises ValueError if a file has changed, or OSError."""
    for edit in edits:
        current = read_text(edit.path) if edit.path.exists() else None
        if current != edit.old or edit.path.resolve() != edit.path:
            raise ValueError(f"{edit.path.name} has changed since")
    made = []
    try:
        for edit in edits:
            _write(edit)
            made.append(edit)
    except OSError:
        for edit in made:
            _write(edit.reversed())
        raise


def _write(edit: FileEdit) -> None:
    if edit.new is None:
        edit.path.unlink()
    else:
        write_atomically(edit.path, edit.new)


def _obstacle_to_writing(path: Path, world: World, root: Path) -> str | None:
    if world.is_in_config(path) or path.is_relative_to((world.home / SETTINGS_FOLDER).resolve()):
        return "The file is under Claude Code's config folder, where agenttop never writes. Make the change yourself."
    if not path.is_relative_to(root.resolve()):
        return "The file lies outside this project, so others may share it. Make the change yourself."
    if not root.is_dir():
        return "The project's folder is not on this machine."
    if path.exists() and not os.access(path, os.W_OK):
        return "The file is read-only."
    return None
