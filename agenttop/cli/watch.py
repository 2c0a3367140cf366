"""`agenttop [SESSION]`: the live screen."""

from __future__ import annotations

import sys

import click

from agenttop.cli.common import locate, place_options, session_argument, world_of
from agenttop.folders import preferences_folder
from agenttop.world import World


@click.command()
@session_argument
@place_options
@click.option("--json", "as_json", is_flag=True, hidden=True)
@click.pass_context
def watch(ctx: click.Context, session: str | None, config_dir: str | None, project: str | None, as_json: bool) -> None:
    """Open the live screen (the default). With no terminal, print the tree."""
    if as_json or not has_terminal():
        from agenttop.cli.tree import tree

        ctx.invoke(tree, session=session, config_dir=config_dir, project=project, as_json=as_json)
    elif session:
        run_screen(*locate(session, config_dir, project))
    else:
        run_screen(world_of(config_dir, project), None)


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def run_screen(world: World, transcript: str | None) -> None:
    from agenttop.tui.app import AgentTop

    app = AgentTop(world, preferences_folder(), transcript)
    app.run()
    sys.exit(app.return_code or 0)
