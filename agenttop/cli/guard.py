"""`agenttop guard install` and `uninstall`. The hook itself starts in `__main__`, without click."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from agenttop.claude.values import cause_of
from agenttop.cli.common import dollars, fail, place_options, project_settings_folder, world_of
from agenttop.hooks.install import commands_in, edited, hook_command, read_text, write_atomically
from agenttop.model.guard import Guard
from agenttop.text.safe import one_line
from agenttop.world import World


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
    allowlists: bool,
    max_depth: int | None,
    max_agents: int | None,
    max_cost: float | None,
    config_dir: str | None,
    project: str | None,
) -> None:
    """Add the hook to the project's .claude/settings.local.json, or change its limits."""
    limits = Guard(allowlists=allowlists, max_depth=max_depth, max_agents=max_agents, max_cost=max_cost)
    if not limits.limits:
        raise click.UsageError("Give at least one limit.")
    world = world_of(config_dir, project)
    files = _local_settings(world)
    # Without --project it goes in the repository's file, and replaces one of ours in this folder's.
    target, *narrower = files[:1] if project is not None else reversed(files)
    if not _edit({target: hook_command(limits), **dict.fromkeys(narrower)}):
        click.echo(one_line(f"{target} needs no change."))
    settings = world.definitions().settings()
    if off := settings.hooks_off:
        fail(f"the guard does not hold: {off.value} in {off.path} turns it off. Remove that setting")
    ours = Guard.parse(limits.limits)
    if ours not in settings.guards:
        fail(f"the guard does not hold: {target} cannot be read as settings. See `agenttop lint`")
    click.echo(one_line(f"The guard holds from the next `claude` session started in {_extent(target)}."))
    _tell_of([each for each in settings.guards if each != ours])


@guard.command()
@place_options
def uninstall(config_dir: str | None, project: str | None) -> None:
    """Take the hook out again."""
    world = world_of(config_dir, project)
    files = _local_settings(world)
    if not _edit(dict.fromkeys(files)):
        click.echo(one_line(f"{files[-1]} needs no change."))
    _tell_of(list(world.definitions().settings().guards))


def _local_settings(world: World) -> list[Path]:
    """The files that a session started in this folder reads, the narrowest first."""
    project_settings_folder(world, named=True)  # Fails where we must not write.
    files = world.definitions().settings_files().local
    if world.is_in_config(files[0]):
        fail(f"{files[0].resolve()} is under Claude Code's config folder, where agenttop never writes")
    return [path for path in files if not world.is_in_config(path)]


def _edit(commands: dict[Path, str | None]) -> bool:
    """Whether anything changed. Only our own lines are shown, since the rest of a file can hold secrets."""
    try:
        texts = {}
        for path, command in commands.items():
            old = read_text(path)
            if (new := edited(old, command)) != old:
                texts[path] = old, new
        for path, (old, new) in texts.items():
            write_atomically(path.resolve(), new)
            change = [*(f"- {each}" for each in commands_in(old)), *(f"+ {each}" for each in commands_in(new))]
            click.echo("\n".join(map(one_line, [str(path), *change])))
    except (OSError, ValueError, RecursionError) as error:
        fail(f"{path} was left as it is: {cause_of(error)}")
    return bool(texts)


def _extent(settings: Path) -> str:
    folder = settings.parent.parent
    return f"{folder} or below" if (folder / ".git").is_dir() else str(folder)


def _tell_of(others: list[Guard]) -> None:
    for other in others:
        click.echo(one_line(f"Another hook here runs the guard, and was left as it is: {shlex.join(other.limits)}"))
