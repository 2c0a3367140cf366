"""Defines `agenttop usage`."""

from __future__ import annotations

from collections.abc import Container, Iterable

import click

from agenttop.cli.common import json_option, place_options, print_json, print_lines, world_of
from agenttop.cli.json_parts import spend_json
from agenttop.cli.reading import When, all_option, past_sessions, since_option
from agenttop.features.usage.grouping import GROUPINGS, Key, usage_by
from agenttop.model.session import Session
from agenttop.model.usage import Spend
from agenttop.sessions.project_roots import project_names, root_finder


@click.command()
@all_option
@click.option("--by", type=click.Choice(GROUPINGS), default="type", show_default=True, help="What a row is.")
@since_option
@place_options
@json_option
def usage(
    everywhere: bool, by: str, since: When | None, config_dir: str | None, project: str | None, as_json: bool
) -> None:
    """Add up spend across this project's sessions."""
    world = world_of(config_dir, project)
    past = past_sessions(world, everywhere)
    start = since(world.clock()) if since else 0
    rows = usage_by(past, by, start, world.zone, root_finder(world))
    titles = _titles(past, rows) if by == "session" else {}
    total = Spend.sum(rows.values())
    if as_json:
        documents = [_row_json(key, spend, titles) for key, spend in rows.items()]
        skipped = sum(session.skipped for session in past)
        print_json({"total": spend_json(total), "by": by, "rows": documents, "skipped": skipped})
        return
    from agenttop.features.usage.report import usage_report

    past = [session for session in past if (session.last_at or start) >= start]
    if by == "project":
        names = project_names(map(str, rows))
    else:
        names = {str(key): f"{str(key)[:8]} {title}" for key, title in titles.items()}
    print_lines(lambda width: usage_report(by, rows, names, total, past, everywhere, width))


def _row_json(key: Key, spend: Spend, titles: dict[Key, str]) -> dict[str, object]:
    if titles:
        return {"key": key, "title": titles[key], **spend_json(spend)}
    return {"key": key, **spend_json(spend)}


def _titles(sessions: Iterable[Session], shown: Container[Key]) -> dict[Key, str]:
    from agenttop.sessions.titles import with_title  # Only these rows need a transcript's text.

    return {session.id: with_title(session).title for session in sessions if session.id in shown}
