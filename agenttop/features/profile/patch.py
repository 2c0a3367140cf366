"""This module turns changes to definitions and settings into a diff. It writes no file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from agenttop.claude.definitions import front_matter, private_lines
from agenttop.claude.definitions.definition import MAX_DEFINITION_BYTES
from agenttop.claude.values import cause_of, read_bytes
from agenttop.features.profile.changes import Change
from agenttop.features.profile.discreet_diff import WouldDisclose, hunks
from agenttop.features.profile.file_edits import edited_definition, split_lines, ways_to_set
from agenttop.model.record import Record
from agenttop.model.types import Catalog


class Patch(Record, frozen=True, kw_only=True):
    """A patch is a diff that `git apply` and `patch -p1` take."""

    text: str
    folder: Path  # The folder to apply it in.
    left_out: list[str]  # A message for each change that could not go in.


class TextEdit(Record, frozen=True, kw_only=True):
    """An edit is one file's text on disk, and its text after the changes so far."""

    old: str
    new: str


def make_patch(changes: Iterable[tuple[Change, str]], catalog: Catalog, root: Path, here: Path) -> Patch:
    """Return a patch of the changes, each of which comes with its file. Only files under `root` go in."""
    root = root.resolve()
    edits, left_out = edits_for(changes, catalog, root)
    applies_here = here.is_relative_to(root) and all(path.is_relative_to(here) for path in edits)
    folder = here if applies_here else root
    lines: list[str] = []
    for path, edit in edits.items():
        if edit.old != edit.new:
            lines += _header(path, folder, with_git_header=folder != here)
            lines += file_hunks(path, edit.old, edit.new)
    return Patch(text="".join(lines), folder=folder, left_out=left_out)


def edits_for(
    changes: Iterable[tuple[Change, str]], catalog: Catalog, root: Path | None
) -> tuple[dict[Path, TextEdit], list[str]]:
    """Return each file's edit, and a message for each change that is left out. With no `root`, any file may go in."""
    edits: dict[Path, TextEdit] = {}
    left_out = []
    for change, name in changes:
        path = Path(name).resolve()
        try:
            if path not in edits:
                edits[path] = _unedited(path, root)
            edits[path] = TextEdit(old=edits[path].old, new=_with_change(path, edits[path], change, catalog))
        except (OSError, ValueError, front_matter.Unloadable) as error:
            left_out.append(f"{change} is not in the patch, so change {name} yourself: {cause_of(error)}")
    return edits, left_out


def _unedited(path: Path, root: Path | None) -> TextEdit:
    if root and not path.is_relative_to(root):
        raise ValueError(f"it lies outside {root}")
    text = read_bytes(path, MAX_DEFINITION_BYTES).decode() if path.exists() else ""
    return TextEdit(old=text, new=text)


def _with_change(path: Path, edit: TextEdit, change: Change, catalog: Catalog) -> str:
    """Return the file's new text with this change too, in a form that a diff may show."""
    if path.suffix != ".json":
        edited = edited_definition(edit.new, change, catalog)
        file_hunks(path, edit.old, edited)  # If this is to raise, it does so here, and only this change is left out.
        return edited
    key, value = change.setting
    for edited in ways_to_set(edit.new, key, value):
        with suppress(WouldDisclose):
            file_hunks(path, edit.old, edited)
            return edited
    raise ValueError(f"set {change.as_setting}, since {WouldDisclose()}")


def _header(path: Path, folder: Path, with_git_header: bool) -> Iterator[str]:
    name = path.relative_to(folder).as_posix()
    # With git's own header, `git apply` in a folder below skips the file, and does not make a stray one there.
    if with_git_header:
        yield f"diff --git a/{name} b/{name}\n"
        if not path.exists():
            yield "new file mode 100644\n"
    if " " in name:
        name += "\t"  # Or `patch` takes the name to end at the space.
    source = f"a/{name}" if path.exists() else "/dev/null"
    yield f"--- {source}\n"
    yield f"+++ b/{name}\n"


def file_hunks(path: Path, old: str, new: str) -> list[str]:
    find_private = private_lines.in_settings if path.suffix == ".json" else private_lines.in_definition
    old_lines = split_lines(old)
    return hunks(old_lines, split_lines(new), find_private(old_lines))
