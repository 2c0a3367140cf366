"""`agenttop tree`."""

from __future__ import annotations

import click

from agenttop.claude.settings import depth_limit
from agenttop.cli.common import json_option, locate, place_options, print_json, print_lines, session_argument
from agenttop.cli.documents import agent_json, session_json


@click.command()
@session_argument
@place_options
@json_option
def tree(session: str | None, config_dir: str | None, project: str | None, as_json: bool) -> None:
    """Print one session's agents."""
    world, transcript = locate(session, config_dir, project)
    read = world.read(transcript)
    limit = depth_limit(world.definitions().settings(), read.version, read.deepest)
    if as_json:
        agents = [agent_json(agent) for agent in read.agents.values()]
        print_json({"session": session_json(read), "agents": agents, "findings": []})
        return
    from agenttop.present.tree_report import tree_report

    print_lines(lambda width: tree_report(read, limit, width, world.clock()))
