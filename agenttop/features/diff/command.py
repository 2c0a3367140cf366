"""This module is the command `agenttop diff`."""

from __future__ import annotations

from typing import Any

import click

from agenttop.cli.common import fail, json_option, place_options, print_json, print_lines, world_of
from agenttop.cli.json_parts import spend_json
from agenttop.cli.reading import one_session
from agenttop.features.diff.comparison import ComparisonRow, RunComparison, RunFigures
from agenttop.features.diff.reading import compare_sessions
from agenttop.features.diff.report import diff_report
from agenttop.model.session import Session
from agenttop.sessions.locator import NoSuchSession
from agenttop.sessions.repository import SessionRepository

_MOST_AGENTS = 40


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--every-agent", is_flag=True, help=f"List all agents, not the {_MOST_AGENTS} that differ most.")
@place_options
@json_option
def diff(a: str, b: str, every_agent: bool, config_dir: str | None, project: str | None, as_json: bool) -> None:
    """Compare two sessions: did the change from A to B help?"""
    repository = SessionRepository(world_of(config_dir, project))
    try:
        transcripts = repository.find(a), repository.find(b)
    except NoSuchSession as error:
        fail(str(error))
    result = compare_sessions(repository, *(one_session(repository, transcript) for transcript in transcripts))
    if as_json:
        print_json(_comparison_json(result))
        return
    now = repository.world.clock()
    most_agents = None if every_agent else _MOST_AGENTS
    print_lines(lambda width: diff_report(result, width, now, most_agents))


def _comparison_json(result: RunComparison) -> dict[str, Any]:
    return {
        "a": _run_json(result.a, result.total.a),
        "b": _run_json(result.b, result.total.b),
        "by_cause": [_row_json(row) for row in result.by_cause],
        "by_type": [_row_json(row) for row in result.by_type],
        "agents": [{"a": pair.a and pair.a.id, "b": pair.b and pair.b.id} for pair in result.pairs],
        "changes": [
            {"type": change.type, "what": change.what, "a": ",".join(change.a), "b": ",".join(change.b)}
            for change in result.changes
        ],
        "not_compared": result.not_compared,
    }


def _run_json(session: Session, total: RunFigures) -> dict[str, Any]:
    return {
        "id": session.id,
        **spend_json(session.main.subtree),
        "seconds": _seconds(total),
        "agents": total.agents,
        "went_wrong": session.went_wrong,
        "live": session.liveness.live,
    }


def _row_json(row: ComparisonRow) -> dict[str, Any]:
    return {
        "key": row.key,
        "a": round(row.a.cost, 8),
        "b": round(row.b.cost, 8),
        "tokens": {"a": row.a.tokens, "b": row.b.tokens},
        "seconds": {"a": _seconds(row.a), "b": _seconds(row.b)},
        "lower_bound": {"a": row.a.is_partial, "b": row.b.is_partial},
    }


def _seconds(figures: RunFigures) -> float | None:
    return None if figures.seconds is None else round(figures.seconds, 3)
