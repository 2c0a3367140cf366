"""Holds the steps that `guard install` and `statusline install` share."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import click

from agenttop.claude.values import cause_of
from agenttop.cli.common import fail, project_settings_folder
from agenttop.control.install.caches import is_in_a_cache
from agenttop.control.install.git_ignore import keep_out_of_git
from agenttop.control.install.settings_file import read_text, write_atomically
from agenttop.text.safe import one_line
from agenttop.world import World


class SettingsEdit(NamedTuple):
    """A change holds a file's text from before and after an edit."""

    old: str
    new: str


def settings_files(world: World, shared: bool) -> list[Path]:
    """Return the files that a session started in this folder reads, the narrowest first."""
    project_settings_folder(world, named=True)  # Fails where we must not write.
    all_files = world.definitions().settings_files()
    files = [all_files.shared] if shared else all_files.local
    if world.is_in_config(files[0]):
        fail(f"{files[0].resolve()} is under Claude Code's config folder, where agenttop never writes")
    return [path for path in files if not world.is_in_config(path)]


def prepare_for_our_path(target: Path) -> None:
    """Fail unless this Python's path will stay valid, and will stay out of git once it is in that file."""
    if is_in_a_cache(Path(sys.executable).parent):
        fail(
            f"nothing was installed: this agenttop runs from a cache ({sys.prefix}), and would stop working when that "
            "is pruned. Install it with `uv tool install` or `pipx install`, and run this again"
        )
    try:
        excludes = keep_out_of_git(target.resolve())
    except (OSError, ValueError) as error:
        fail(f"{target} was left as it is: {cause_of(error)}")
    if excludes:
        click.echo(one_line(f"Added {target.name} to {excludes}, since it holds a path of this machine."))


def edit(edits: Mapping[Path, Callable[[str], str]]) -> dict[Path, SettingsEdit]:
    """Apply each edit to its file's text, and return the changes. No file is written unless all can be edited."""
    changes = {}
    try:
        for path, apply_edit in edits.items():
            old = read_text(path)
            new = apply_edit(old)
            if new != old:
                changes[path] = SettingsEdit(old, new)
        for path, change in changes.items():
            write_atomically(path.resolve(), change.new)
    except (OSError, ValueError, RecursionError) as error:
        fail(f"{path} was left as it is: {cause_of(error)}")
    return changes
