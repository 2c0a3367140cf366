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
@click.argument("a", required=False)
@click.argument("b", required=False)
@click.option("--every-agent", is_flag=True, help=f"List all agents, not the {_MOST_AGENTS} that differ most.")
@place_options
@json_option
def diff(
    a: str | None, b: str | None, every_agent: bool, config_dir: str | None, project: str | None, as_json: bool
) -> None:
    """Compare two sessions: did the change from A to B help?

    With no arguments, they are this project's last two sessions.
    """
    if a is not None and b is None:
        raise click.UsageError("Name two sessions, or none for this project's last two.")
    repository = SessionRepository(world_of(config_dir, project))
    sessions = _last_two(repository) if a is None else _named(repository, a, b)
    result = compare_sessions(repository, *sessions)
    if as_json:
        print_json(_comparison_json(result))
        return
    now = repository.world.clock()
    most_agents = None if every_agent else _MOST_AGENTS
    print_lines(lambda width: diff_report(result, width, now, most_agents))


def _named(repository: SessionRepository, *names: str | None) -> list[Session]:
    try:
        transcripts = [repository.find(name) for name in names]
    except NoSuchSession as error:
        fail(str(error))
    return [one_session(repository, transcript) for transcript in transcripts]


def _last_two(repository: SessionRepository) -> list[Session]:
    """Return the last two sessions, the earlier first. One with no request, as `/clear` leaves, is no run."""
    last_times = repository.project().last_times()
    runs: list[Session] = []
    for transcript in sorted(last_times, key=lambda path: (last_times[path], path), reverse=True):
        session = one_session(repository, transcript)
        if any(agent.work.requests for agent in session.agents.values()):
            runs.insert(0, session)
        if len(runs) == 2:
            break
    if len(runs) < 2:
        fail(f"a comparison needs two sessions that made a request, and {repository.world.root} has {len(runs)}")
    return runs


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
