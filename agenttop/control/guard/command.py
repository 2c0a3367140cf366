"""Defines `agenttop guard install`, `uninstall` and `status`. The hook itself starts in `__main__`, without click."""

from __future__ import annotations

import shlex
import shutil
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click

from agenttop.claude.layout import session_id
from agenttop.claude.values import cause_of
from agenttop.cli.common import dollars, fail, json_option, place_options, print_json, say, world_of
from agenttop.control.guard.health import Health, health_of
from agenttop.control.guard.trial import try_hook
from agenttop.control.install.editing import edit, prepare_for_our_path, settings_files
from agenttop.control.install.entries import commands_in, hook_for, with_guard
from agenttop.control.state import guard_marks
from agenttop.control.state import limits as readings
from agenttop.control.state.orders import Order, standing
from agenttop.model.guard import Guard, percentage
from agenttop.model.pause_words import NO_READING
from agenttop.model.stop_orders import lack_of_guard
from agenttop.model.types import Settings
from agenttop.sessions.pause_orders import pauses_in_force
from agenttop.sessions.repository import SessionRepository
from agenttop.text.safe import one_line
from agenttop.world import World

shared_option = click.option(
    "--shared", is_flag=True, help="In .claude/settings.json, to commit. Needs agenttop-guard on PATH."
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
@click.option(
    "--pause-at", type=percentage, metavar="PERCENT", help="Hold subagents while the five-hour limit is this full."
)
@shared_option
@place_options
def install(shared: bool, config_dir: str | None, project: str | None, **given: Any) -> None:
    """Add the hook to the project's .claude/settings.local.json, or change its limits.

    With no limit, it only carries out `agenttop stop`, `agenttop pause` and `x` on the screen.
    """
    limits = Guard(**given)
    world = world_of(config_dir, project)
    files = settings_files(world, shared)
    # Without --project it goes in the repository's file, and replaces one of ours in this folder's.
    if project is not None:
        files = files[:1]
    *narrower, target = files
    if not shared:
        prepare_for_our_path(target)
    entry = hook_for(limits, shared)
    if not _edit({target: entry, **dict.fromkeys(reversed(narrower))}, shared):
        click.echo(one_line(f"{target} needs no change."))
    _make_room_for_marks(target)
    _confirm_installed(world, target, limits, entry["command"], shared)


def _confirm_installed(world: World, target: Path, limits: Guard, command: str, shared: bool) -> None:
    """Read the hook back from the settings and run it once. Say where it holds, or fail with why it does not."""
    settings = world.definitions().settings()
    if off := settings.hooks_off:
        fail(f"the guard does not hold: {off.value} in {off.path} turns it off. Remove that setting")
    ours = Guard.parse(limits.limits)
    written = [hook for hook in settings.hooks if hook.guard == ours and hook.command == command]
    if not written:
        fail(f"the guard does not hold: {target} cannot be read as settings. See `agenttop lint`")
    trial = try_hook(written[0], world.root)
    if not trial.runs:
        fail(f"the guard does not hold: the hook {trial.account}")
    folder = target.parent.parent
    extent = str(folder)
    if (folder / ".git").is_dir() and not shared:
        extent += " or below"
    click.echo(one_line(f"The hook {trial.account}. It is set for `claude` sessions started in {extent}."))
    click.echo("If Claude Code does not run it, `agenttop guard status` will say so after the first tool call.")
    if _lacks_a_reading(world, [limits]):
        click.echo(NO_READING)
    _mention_other_guards([other for other in settings.guards if other != ours])


def _lacks_a_reading(world: World, guards: Iterable[Guard]) -> bool:
    if all(guard.pause_at is None for guard in guards):
        return False
    return not (world.state and readings.latest_uses(world.state, str(world.claude_dir), world.clock()))


@guard.command()
@shared_option
@place_options
def uninstall(shared: bool, config_dir: str | None, project: str | None) -> None:
    """Take the hook out again."""
    world = world_of(config_dir, project)
    files = settings_files(world, shared)
    if not _edit(dict.fromkeys(files), shared):
        click.echo(one_line(f"{files[-1]} needs no change."))
    settings = world.definitions().settings()
    still_used = {guard_marks.folder_for(file.path) for file in settings.guard_files}
    for folder in {guard_marks.folder_for(str(path)) for path in files} - still_used:
        shutil.rmtree(folder, ignore_errors=True)
    _mention_other_guards(list(settings.guards))


@guard.command()
@place_options
@json_option
def status(config_dir: str | None, project: str | None, as_json: bool) -> None:
    """Print what is installed here, and run the hook once. Exit with 1 if it cannot run."""
    world = world_of(config_dir, project)
    repository = SessionRepository(world)
    settings = world.definitions().settings()
    health = health_of(repository, settings)
    orders = _of_this_project(repository, standing(world.state) if world.state else [])
    paused = _of_this_project(repository, [pause.order for pause in pauses_in_force(world)])
    if as_json:
        print_json(_status_json(health, settings, orders, paused))
    else:
        lines = _health_lines(health, settings, world.folder)
        lines += [f"Order: agenttop stop {order.agent} {order.session[:8]} (--lift ends it)" for order in orders]
        lines += [f"Pause: agenttop pause {order.agent} {order.session[:8]} (--lift ends it)" for order in paused]
        if _lacks_a_reading(world, settings.guards):
            lines.append(NO_READING)
        click.echo("\n".join(map(one_line, lines)))
    if health.is_broken:
        sys.exit(1)


def _of_this_project(repository: SessionRepository, orders: list[Order]) -> list[Order]:
    if not orders:
        return []
    sessions = set(map(session_id, repository.project().transcripts()))
    return [order for order in orders if order.session in sessions]


def _status_json(health: Health, settings: Settings, orders: list[Order], paused: list[Order]) -> dict[str, object]:
    hooks_off = None
    if settings.hooks_off:
        hooks_off = {"setting": settings.hooks_off.value, "path": settings.hooks_off.path}
    return {
        "guards": _guards_json(health),
        "faults": health.faults,
        "hooks_off": hooks_off,
        "orders": [{"session": order.session, "agent": order.agent} for order in orders],
        "pauses": [{"session": order.session, "agent": order.agent} for order in paused],
    }


def _guards_json(health: Health) -> list[dict[str, object]]:
    limits = ("allowlists", "max_depth", "max_agents", "max_cost", "max_branch_cost", "pause_at")
    return [
        {
            "path": hook.path,
            "runs": trial.runs,
            "trial": trial.account,
            "stops": hook.stops and trial.runs is not False,
            **{name: getattr(hook.guard, name) for name in limits},
        }
        for hook, trial in health.trials
    ]


def _health_lines(health: Health, settings: Settings, folder: Path) -> list[str]:
    lines = []
    for hook, trial in health.trials:
        lines.append(f"{hook.path}: {shlex.join(hook.guard.limits) or 'no limit'}")
        lines.append(f"The hook {trial.account}.")
        shared = ["--shared"] if hook.needs_path else []
        again = shlex.join(["agenttop", "guard", "install", *shared, *hook.guard.limits])
        if trial.runs is False and hook.stops:
            lines.append(f"Install agenttop with `uv tool install` or `pipx install`, and run: {again}")
        elif trial.runs and hook.stops and guard_marks.prepared_at(guard_marks.folder_for(hook.path)) is None:
            lines.append(f"To be told if Claude Code does not call this hook, run: {again}")
    if not settings.hooks:
        lines.append(f"No guard is in force in {folder}.")
    lack = lack_of_guard(settings)
    if lack and (settings.hooks or not health.faults):
        lines.append(lack)
    lines += health.faults
    return lines + [f"{file.path}: {file.reason}" for file in settings.unreadable]


def _make_room_for_marks(target: Path) -> None:
    folder = guard_marks.folder_for(str(target))
    try:
        guard_marks.prepare(folder)
    except OSError as error:
        say(f"agenttop may not notice calls that the guard misses, since it cannot write {folder}: {cause_of(error)}")


def _edit(hooks: dict[Path, dict[str, Any] | None], shared: bool) -> bool:
    """Give each file its hook, or none, and return whether anything changed.

    Only our own lines are shown, since the rest of a file can hold secrets.
    """
    changes = edit({path: partial(with_guard, hook=hook, shared=shared) for path, hook in hooks.items()})
    for path, change in changes.items():
        lines = [str(path)]
        lines += [f"- {command}" for command in commands_in(change.old, shared)]
        lines += [f"+ {command}" for command in commands_in(change.new, shared)]
        click.echo("\n".join(map(one_line, lines)))
    return bool(changes)


def _mention_other_guards(others: list[Guard]) -> None:
    for other in others:
        click.echo(one_line(f"Another hook here runs the guard, and was left as it is: {shlex.join(other.limits)}"))
