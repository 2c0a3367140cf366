"""`agenttop [SESSION]`: the live screen."""

from __future__ import annotations

import gc
import sys
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from agenttop.claude.layout import projects_folder
from agenttop.cli.common import (
    Command,
    budget_option,
    ignore_option,
    place_options,
    print_lines,
    say,
    session_argument,
    world_of,
)
from agenttop.cli.reading import locate, sessions_in
from agenttop.folders import preferences_folder
from agenttop.sessions.repository import SessionRepository
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.tui.app import AgentTop


def screen_options(command: Command) -> Command:
    """Add the options that every command with a screen has."""
    bell = click.option("--bell/--no-bell", default=None, help="Ring and notify when a session needs you or ends.")
    return budget_option(bell(ignore_option(command)))


@click.command()
@session_argument
@click.option("--all", "everywhere", is_flag=True, help="Open the board of every project's sessions.")
@screen_options
@place_options
@click.option("--json", "as_json", is_flag=True, hidden=True)
@click.pass_context
def watch(ctx: click.Context, /, everywhere: bool, budget: float | None, bell: bool | None, **shared: Any) -> None:
    """Open the live screen (the default). With no terminal, print the tree."""
    config_dir = shared["config_dir"]
    project = shared["project"]
    if everywhere and shared["session"]:
        raise click.UsageError("--all shows every session, so it takes no SESSION")
    if everywhere and shared["as_json"]:
        from agenttop.features.board.command import sessions

        ctx.invoke(sessions, everywhere=True, config_dir=config_dir, project=project, as_json=True)
        return
    if everywhere and not has_terminal():
        _print_board(_with_options(world_of(config_dir, project), budget, bell, shared["ignore"]))
        return
    if shared["as_json"] or not has_terminal():
        from agenttop.features.tree.command import tree

        ctx.invoke(tree, budget=budget, **shared)
        return
    if shared["session"]:
        _, world, transcript = locate(shared["session"], config_dir, project)
    else:
        world = world_of(config_dir, project)
        transcript = None
    app = screen_for(world, transcript, budget, bell, shared["ignore"], everywhere)
    app.run()
    sys.exit(app.return_code or 0)


def _print_board(world: World) -> None:
    from agenttop.features.board.builder import BoardBuilder
    from agenttop.features.board.report import board_report

    repository = SessionRepository(world)
    board = BoardBuilder(repository).board(sessions_in(repository, everywhere=True))
    if board.rows or board.deleted:
        print_lines(lambda width: board_report(board, world.clock(), world.zone, width))
    else:
        say(f"no session in {projects_folder(world.claude_dir)}")


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def screen_for(
    world: World,
    transcript: str | None,
    budget: float | None,
    bell: bool | None,
    ignore: tuple[str, ...],
    on_board: bool = False,
) -> AgentTop:
    """Return the app, with the interpreter tuned so that reading never holds up a key."""
    from agenttop.tui.app import AgentTop

    # The event loop gives up the interpreter at every system call, and would wait 5 ms each time to get it back.
    sys.setswitchinterval(0.0002)
    gc.freeze()
    gc.set_threshold(10_000, 10, 10)  # Short collections, so that none holds up a key.
    return AgentTop(_with_options(world, budget, bell, ignore), preferences_folder(), transcript, on_board)


def _with_options(world: World, budget: float | None, bell: bool | None, ignore: tuple[str, ...]) -> World:
    """Return the world with the command line's options laid over those of the config file."""
    saved = world.options
    options = replace(
        saved,
        budget=budget or saved.budget,
        bell=saved.bell if bell is None else bell,
        ignore=saved.ignore.union(ignore),
    )
    return replace(world, options=options)
