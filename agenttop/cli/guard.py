"""`agenttop guard install` and `uninstall`. The hook itself starts in `__main__`, without click."""

from __future__ import annotations

from difflib import unified_diff

import click

from agenttop.claude.values import cause_of
from agenttop.cli.common import dollars, fail, place_options, project_settings_folder, world_of
from agenttop.guard.install import edited, hook_command, read_text, write_atomically
from agenttop.model.guard import Guard
from agenttop.present.safe import safe


@click.group()
def guard() -> None:
    """A Claude Code hook that refuses a spawn past a limit.

    As a hook: agenttop guard [--allowlists] [--max-depth N] [--max-agents N] [--max-cost DOLLARS]
    """


@guard.command()
@click.option("--allowlists", is_flag=True, help="Hold each subagent to its Agent(...) list.")
@click.option("--max-depth", type=click.IntRange(0, 10**8), metavar="N", help="Levels below the main conversation.")
@click.option("--max-agents", type=click.IntRange(0, 10**8), metavar="N", help="Subagents in one session.")
@click.option("--max-cost", type=dollars, metavar="DOLLARS", help="No new subagent once a session has cost this.")
@place_options
def install(
    allowlists: bool, max_depth: int | None, max_agents: int | None, max_cost: float | None, **place: str | None
) -> None:
    """Add the hook to the project's .claude/settings.local.json, or change its limits."""
    limits = Guard(allowlists, max_depth, max_agents, max_cost)
    if not limits.limits:
        raise click.UsageError("Give at least one limit.")
    _edit(hook_command(limits), **place)


@guard.command()
@place_options
def uninstall(**place: str | None) -> None:
    """Take the hook out again."""
    _edit(None, **place)


def _edit(command: str | None, config_dir: str | None, project: str | None) -> None:
    world = world_of(config_dir, project)
    path = (project_settings_folder(world, named=project is not None) / "settings.local.json").resolve()
    if world.is_in_config(path):
        fail(f"{path} is under Claude Code's config folder, where agenttop never writes")
    try:
        old = read_text(path)
        if (new := edited(old, command)) != old:
            write_atomically(path, new)
    except (OSError, ValueError, RecursionError) as error:
        fail(f"{path} was left as it is: {cause_of(error)}")
    change = unified_diff(old.splitlines(), new.splitlines(), str(path), str(path), n=1, lineterm="")
    click.echo(safe("\n".join(change) or f"{path} needs no change."))
    if command and new != old:
        click.echo("\nThe guard holds from the next `claude` session in this project.")
