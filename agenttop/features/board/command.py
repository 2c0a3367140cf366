"""The `agenttop sessions` command lists sessions as a table or as JSON."""

from __future__ import annotations

from typing import Any

import click

from agenttop.claude.layout import projects_folder
from agenttop.cli.common import json_option, place_options, print_json, print_lines, say, world_of
from agenttop.cli.json_parts import iso, spend_json
from agenttop.cli.reading import all_option, past_sessions
from agenttop.model.session import Session
from agenttop.sessions.titles import with_title


@click.command()
@all_option
@place_options
@json_option
def sessions(everywhere: bool, config_dir: str | None, project: str | None, as_json: bool) -> None:
    """List this project's sessions, newest first."""
    world = world_of(config_dir, project)
    past = [with_title(session) for session in past_sessions(world, everywhere)]
    if as_json:
        print_json({"sessions": [_session_json(session) for session in past]})
    elif past:
        from agenttop.features.board.session_rows import session_table  # JSON needs none of the drawing code.

        print_lines(lambda width: session_table(past, width, world.clock(), with_project=everywhere))
    else:
        scope = "" if everywhere else f" of {world.root}"
        say(f"no session{scope} in {projects_folder(world.claude_dir)}")


def _session_json(session: Session) -> dict[str, Any]:
    inheritance = session.inheritance
    return {
        "id": session.id,
        "path": session.path,
        "cwd": session.cwd,
        "title": session.title,
        "last_active": iso(session.last_at),
        "live": session.liveness.live,
        "waiting_for": session.liveness.waiting_for,
        "agents": session.spawned,
        "went_wrong": session.went_wrong,
        "depth": session.deepest,
        **spend_json(session.main.subtree),
        "branched_from": inheritance.origin if inheritance else None,
        "inherited": spend_json(inheritance.spend) if inheritance else None,
    }
