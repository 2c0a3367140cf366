"""Defines `agenttop usage`."""

from __future__ import annotations

import math
from collections.abc import Set

import click

from agenttop.claude.layout import session_id
from agenttop.cli.common import json_option, place_options, print_json, print_lines, say, world_of
from agenttop.cli.json_parts import spend_json
from agenttop.cli.reading import (
    When,
    all_option,
    months_hint,
    progress_of,
    sessions_in,
    since_option,
    until_option,
)
from agenttop.features.usage.from_history import totals_from_history
from agenttop.features.usage.grouping import GROUPINGS, Key, UsageQuery
from agenttop.features.usage.totals import Totals, UsageRow, arranged, totals_of
from agenttop.model.usage import Spend
from agenttop.sessions.all_sessions import read_separately
from agenttop.sessions.history.file import HistoryFault
from agenttop.sessions.history.records import storable
from agenttop.sessions.project_roots import project_names, root_finder
from agenttop.sessions.repository import SessionRepository

_NO_TITLE = "(its transcript is gone)"


@click.command()
@all_option
@click.option(
    "--by",
    type=click.Choice(GROUPINGS),
    multiple=True,
    default=["type"],
    help="What a row is. Can be repeated. Default: type.",
)
@since_option
@until_option
@place_options
@json_option
def usage(
    everywhere: bool,
    by: tuple[str, ...],
    since: When | None,
    until: When | None,
    config_dir: str | None,
    project: str | None,
    as_json: bool,
) -> None:
    """Add up spend across this project's sessions, those that Claude Code has deleted included."""
    world = world_of(config_dir, project)
    now = world.clock()
    by = tuple(dict.fromkeys(by))
    question = UsageQuery(by, since(now) if since else 0, until(now) if until else math.inf, world.zone)
    if question.until <= question.since:
        raise click.UsageError("--until must be later than --since")

    repository = SessionRepository(world)
    totals = _totals(repository, question, everywhere)
    rows = arranged(totals.rows, by, root_finder(world))
    if not rows and since and (hint := months_hint(since)):
        say(hint)
    titles = _titles(repository, _keys_of("session", by, rows))
    if as_json:
        total = spend_json(Spend.sum(row.spend for row in rows))
        documents = [_row_json(row, by, titles) for row in rows]
        print_json({"total": total, "by": by[0], "rows": documents, "skipped": totals.skipped})
        return
    from agenttop.features.usage.report import usage_report

    names = {
        "project": project_names(map(str, _keys_of("project", by, rows))),
        "session": {str(key): f"{str(key)[:8]} {title}" for key, title in titles.items()},
    }
    print_lines(lambda width: usage_report(by, rows, names, totals, everywhere, width))


def _totals(repository: SessionRepository, question: UsageQuery, everywhere: bool) -> Totals:
    """Ask the history, or else the transcripts alone."""
    if history := repository.history:
        try:
            return totals_from_history(repository, history, question, everywhere, progress_of)
        except HistoryFault as fault:
            history.fault = str(fault)
    return totals_of([(session, ()) for session in sessions_in(repository, everywhere)], question)


def _keys_of(grouping: str, by: tuple[str, ...], rows: list[UsageRow]) -> set[Key]:
    if grouping not in by:
        return set()
    return {row.keys[by.index(grouping)] for row in rows}


def _row_json(row: UsageRow, by: tuple[str, ...], titles: dict[Key, str]) -> dict[str, object]:
    keys = dict(zip(by, row.keys, strict=True))
    document: dict[str, object] = {"key": row.keys[0], "keys": keys}
    if "session" in keys:
        document["title"] = titles[keys["session"]]
    return {**document, **spend_json(row.spend), "transcripts_gone": row.is_gone}


def _titles(repository: SessionRepository, ids: Set[Key]) -> dict[Key, str]:
    """Read these sessions' titles from their transcripts, since the history has none."""
    if not ids:
        return {}
    from agenttop.sessions.titles import with_title  # Only these rows need a transcript's text.

    on_disk = repository.locator.sessions()
    paths = {path: files for path, files in on_disk.items() if storable(session_id(path)) in ids}
    titles = dict.fromkeys(ids, _NO_TITLE)
    for session in read_separately(repository, paths):
        titles[storable(session.id)] = with_title(session).title
    return titles
