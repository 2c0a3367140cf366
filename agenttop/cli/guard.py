"""`agenttop guard install`, `uninstall` and `status`. The hook itself starts in `__main__`, without click."""

from __future__ import annotations

import shlex
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import click

from agenttop.claude.layout import session_id
from agenttop.cli.common import dollars, fail, json_option, place_options, print_json, say, world_of
from agenttop.cli.installing import edit, settings_files
from agenttop.hooks.install import commands_in, hook_for, with_guard
from agenttop.insight.stopping import lack_of_guard
from agenttop.library.sessions import Library
from agenttop.model.guard import Guard
from agenttop.state.orders import standing
from agenttop.text.safe import one_line

_NOT_ON_PATH = "A shared guard runs only where `agenttop` is on the PATH, and here it is not."

shared_option = click.option(
    "--shared", is_flag=True, help="In .claude/settings.json, to commit. Needs agenttop on PATH."
)


@click.group()
def guard() -> None:
    """A Claude Code hook that refuses spawns past a limit, and stops subagents past a cap or on your order.

    As a hook it is `agenttop guard`, with the limits that `install` takes.
    """


@guard.command()
@click.option("--allowlists", is_flag=True, help="Hold each subagent to its Agent(...) list.")
@click.option("--max-depth", type=click.IntRange(0, 10**8), metavar="N", help="Levels below the main conversation.")
@click.option("--max-agents", type=click.IntRange(0, 10**8), metavar="N", help="Subagents in one session.")
@click.option("--max-cost", type=dollars, metavar="DOLLARS", help="Stop every subagent once a session has cost this.")
@click.option("--max-branch-cost", type=dollars, metavar="DOLLARS", help="Stop a top-level branch that has cost this.")
@shared_option
@place_options
def install(shared: bool, config_dir: str | None, project: str | None, **given: Any) -> None:
    """Add the hook to the project's .claude/settings.local.json, or change its limits.

    With no limit, it only carries out `agenttop stop` and `x` on the screen.
    """
    limits, world = Guard(**given), world_of(config_dir, project)
    files = settings_files(world, shared)
    # Without --project it goes in the repository's file, and replaces one of ours in this folder's.
    target, *narrower = files[:1] if project is not None else reversed(files)
    if not _edit({target: hook_for(limits, shared), **dict.fromkeys(narrower)}, shared):
        click.echo(one_line(f"{target} needs no change."))
    settings = world.definitions().settings()
    if off := settings.hooks_off:
        fail(f"the guard does not hold: {off.value} in {off.path} turns it off. Remove that setting")
    ours = Guard.parse(limits.limits)
    if ours not in settings.guards:
        fail(f"the guard does not hold: {target} cannot be read as settings. See `agenttop lint`")
    folder = target.parent.parent
    extent = f"{folder} or below" if (folder / ".git").is_dir() and not shared else folder
    click.echo(one_line(f"The guard holds for `claude` sessions started in {extent}."))
    if shared and not shutil.which("agenttop"):
        say(_NOT_ON_PATH)
    _tell_of([each for each in settings.guards if each != ours])


@guard.command()
@shared_option
@place_options
def uninstall(shared: bool, config_dir: str | None, project: str | None) -> None:
    """Take the hook out again."""
    world = world_of(config_dir, project)
    files = settings_files(world, shared)
    if not _edit(dict.fromkeys(files), shared):
        click.echo(one_line(f"{files[-1]} needs no change."))
    _tell_of(list(world.definitions().settings().guards))


@guard.command()
@place_options
@json_option
def status(config_dir: str | None, project: str | None, as_json: bool) -> None:
    """Print what is in force here, and from which file."""
    world = world_of(config_dir, project)
    settings, ours = world.definitions().settings(), set(map(session_id, Library(world).project().transcripts()))
    orders = [order for order in standing(world.state) if order[0] in ours] if world.state else []
    if as_json:
        limits = ("allowlists", "max_depth", "max_agents", "max_cost", "max_branch_cost")
        hooks = [
            {"path": hook.path, "stops": hook.stops, **{name: getattr(hook.guard, name) for name in limits}}
            for hook in settings.hooks
        ]
        off = settings.hooks_off and {"setting": settings.hooks_off.value, "path": settings.hooks_off.path}
        print_json({"guards": hooks, "hooks_off": off, "orders": [{"session": s, "agent": a} for s, a, _ in orders]})
        return
    lines = [f"{hook.path}: {shlex.join(hook.guard.limits) or 'no limit'}" for hook in settings.hooks]
    lines = [*(lines or [f"No guard is in force in {world.folder}."]), lack_of_guard(settings) or "It can stop agents."]
    if any(hook.needs_path for hook in settings.hooks) and not shutil.which("agenttop"):
        lines.append(_NOT_ON_PATH)
    lines += [f"{each.path}: {each.reason}" for each in settings.unreadable]
    lines += [f"Order: agenttop stop {agent} {session[:8]} (--lift ends it)" for session, agent, _ in orders]
    click.echo("\n".join(map(one_line, lines)))


def _edit(hooks: dict[Path, dict[str, Any] | None], shared: bool) -> bool:
    """Whether anything changed. Only our own lines are shown, since the rest of a file can hold secrets."""
    changed = edit({path: partial(with_guard, hook=hook, shared=shared) for path, hook in hooks.items()})
    for path, (old, new) in changed.items():
        lines = [f"{sign} {each}" for sign, text in (("-", old), ("+", new)) for each in commands_in(text, shared)]
        click.echo("\n".join(map(one_line, [str(path), *lines])))
    return bool(changed)


def _tell_of(others: list[Guard]) -> None:
    for other in others:
        click.echo(one_line(f"Another hook here runs the guard, and was left as it is: {shlex.join(other.limits)}"))
