"""What `guard install` and `statusline install` share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from agenttop.claude.values import cause_of
from agenttop.cli.common import fail, project_settings_folder
from agenttop.hooks.settings_file import read_text, write_atomically
from agenttop.world import World


def settings_files(world: World, shared: bool) -> list[Path]:
    """The files that a session started in this folder reads, the narrowest first."""
    project_settings_folder(world, named=True)  # Fails where we must not write.
    every = world.definitions().settings_files()
    files = [every.shared] if shared else every.local
    if world.is_in_config(files[0]):
        fail(f"{files[0].resolve()} is under Claude Code's config folder, where agenttop never writes")
    return [path for path in files if not world.is_in_config(path)]


def edit(edits: Mapping[Path, Callable[[str], str]]) -> dict[Path, tuple[str, str]]:
    """Returns the old and new text of each that changed. None is written unless all can be edited."""
    texts = {}
    try:
        for path, change in edits.items():
            if (new := change(old := read_text(path))) != old:
                texts[path] = old, new
        for path, (_, new) in texts.items():
            write_atomically(path.resolve(), new)
    except (OSError, ValueError, RecursionError) as error:
        fail(f"{path} was left as it is: {cause_of(error)}")
    return texts
