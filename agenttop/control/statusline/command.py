"""Defines `agenttop statusline install` and `uninstall`. The line itself starts in `__main__`, without click."""

from __future__ import annotations

import click

from agenttop.cli.common import fail, place_options, world_of
from agenttop.control.install.editing import edit, prepare_for_our_path, settings_files
from agenttop.control.install.entries import is_our_status_line, with_status_line, without_status_line
from agenttop.text.safe import one_line


@click.group()
def statusline() -> None:
    """One line for Claude Code's status line: agents at work, cost, and the worst problem.

    With no command, it reads Claude Code's JSON and prints the line.
    """


@statusline.command()
@place_options
def install(config_dir: str | None, project: str | None) -> None:
    """Set it up in the project's .claude/settings.local.json, unless you have a status line."""
    world = world_of(config_dir, project)
    files = settings_files(world, shared=False)
    settings = world.definitions().settings()
    for line in settings.status_lines:
        if not is_our_status_line(line.value):
            fail(f"{line.path} has a status line, which stays. Have it pipe its input to `agenttop statusline`")
    if settings.unreadable:
        fail(f"{settings.unreadable[0].path} may have a status line, but {settings.unreadable[0].reason}")
    target = files[0] if project is not None else files[-1]
    prepare_for_our_path(target)
    if edit({target: with_status_line}):
        click.echo(one_line(f"{target} now has the status line."))
    else:
        click.echo(one_line(f"{target} needs no change."))
    if off := settings.hooks_off:
        fail(f"it will not show: {off.value} in {off.path} turns it off")


@statusline.command()
@place_options
def uninstall(config_dir: str | None, project: str | None) -> None:
    """Take it out again."""
    files = settings_files(world_of(config_dir, project), shared=False)
    changed = edit(dict.fromkeys(files, without_status_line))
    for path in changed:
        click.echo(one_line(f"Took the status line out of {path}."))
    if not changed:
        click.echo(one_line(f"{files[-1]} needs no change."))
