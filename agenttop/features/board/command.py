"""`agenttop sessions`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from agenttop.claude.layout import projects_folder
from agenttop.cli.common import json_option, place_options, print_json, print_lines, say, world_of
from agenttop.cli.json_parts import iso, spend_json
from agenttop.cli.reading import all_option, past_sessions
from agenttop.model.session import Session
from agenttop.sessions.titles import with_title

if TYPE_CHECKING:
    from agenttop.text.styled import Text


@click.command()
@all_option
@place_options
@json_option
def sessions(everywhere: bool, config_dir: str | None, project: str | None, as_json: bool) -> None:
    """List this project's sessions, newest first."""
    world = world_of(config_dir, project)
    past = [with_title(session) for session in past_sessions(world, everywhere)]
    if as_json:
        print_json({"sessions": [_document(session) for session in past]})
    elif past:
        print_lines(lambda width: _report(past, width, world.clock(), everywhere))
    else:
        say(f"no session{'' if everywhere else f' of {world.root}'} in {projects_folder(world.claude_dir)}")


def _document(session: Session) -> dict[str, Any]:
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


def _report(rows: list[Session], width: int, now: float, everywhere: bool) -> Iterator[Text]:
    from agenttop.features.board.session_rows import session_heads, session_row
    from agenttop.text.lines import line, spread

    yield spread(line(("id       title", "muted")), session_heads(width), width)
    yield from (session_row(row, width, now, everywhere) for row in rows)
