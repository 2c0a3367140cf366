"""`agenttop sessions`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from agenttop.cli.common import json_option, place_options, print_json, print_lines, say, world_of
from agenttop.cli.documents import iso, spend_json
from agenttop.cli.past import all_option, past_sessions
from agenttop.library.listing import listed
from agenttop.model.agent import WENT_WRONG
from agenttop.model.summary import Listed

if TYPE_CHECKING:
    from rich.text import Text


@click.command()
@all_option
@place_options
@json_option
def sessions(everywhere: bool, config_dir: str | None, project: str | None, as_json: bool) -> None:
    """List this project's sessions, newest first."""
    world = world_of(config_dir, project)
    past = past_sessions(world, everywhere)
    if as_json:
        documents = [
            {
                "id": summary.id,
                "path": summary.path,
                "cwd": summary.cwd,
                "title": listed(summary).title,
                "last_active": iso(summary.last_at),
                "live": summary.liveness.live,
                "waiting_for": summary.liveness.waiting_for,
                "agents": len(summary.runs) - 1,
                "went_wrong": sum(run.status in WENT_WRONG for run in summary.runs if run.depth),
                "depth": summary.depth,
                **spend_json(summary.spend),
                "branched_from": summary.origin,
                "inherited": spend_json(summary.inherited) if summary.origin else None,
            }
            for summary in past
        ]
        print_json({"sessions": documents})
    elif past:
        print_lines(lambda width: _report([listed(summary) for summary in past], width, world.clock(), everywhere))
    else:
        say(f"no session{'' if everywhere else f' of {world.project().root}'} in {world.config / 'projects'}")


def _report(rows: list[Listed], width: int, now: float, everywhere: bool) -> Iterator[Text]:
    from agenttop.text.lines import line, spread
    from agenttop.text.session_rows import session_heads, session_row

    yield spread(line(("id       title", "muted")), session_heads(width), width)
    yield from (session_row(row, width, now, everywhere, with_id=True) for row in rows)
