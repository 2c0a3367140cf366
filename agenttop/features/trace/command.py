"""`agenttop trace` shows where a phrase came from."""

from __future__ import annotations

import sys

import click
from msgspec.structs import replace

from agenttop.cli.common import fail, json_option, place_options, print_json, print_lines, say, session_argument
from agenttop.cli.reading import locate, one_session
from agenttop.features.trace.chains import Chain, Tracer
from agenttop.features.trace.json_output import trace_json, unseen_json
from agenttop.features.trace.phrase import Phrase
from agenttop.features.trace.rows import (
    NO_PHRASE,
    nowhere,
    trace_report,
)
from agenttop.features.trace.unseen import checked
from agenttop.features.trace.unseen_report import unseen_report
from agenttop.model.session import Session
from agenttop.sessions.bodies import matching_rows, read_body, read_excerpt
from agenttop.sessions.text_resolver import TextResolver

_MOST_CHAINS = 20


@click.command()
@click.argument("phrase", required=False)
@session_argument
@click.option("--every-chain", is_flag=True, help=f"List all chains, not the {_MOST_CHAINS} that reach highest.")
@click.option("--unseen", is_flag=True, help="List the claims in results that have no source. It takes no PHRASE.")
@place_options
@json_option
def trace(
    phrase: str | None,
    session: str | None,
    every_chain: bool,
    unseen: bool,
    config_dir: str | None,
    project: str | None,
    as_json: bool,
) -> None:
    """Show where a phrase came from, and through which agents it went."""
    if unseen:
        if session is not None or every_chain:
            raise click.UsageError("--unseen takes a SESSION at most: no PHRASE, and no --every-chain.")
        repository, _, transcript = locate(phrase, config_dir, project)  # The only argument is the session.
        _print_unseen(one_session(repository, transcript), as_json)
        return
    if phrase is None:
        raise click.UsageError("Give a PHRASE to trace, or --unseen.")
    wanted = Phrase(phrase)
    if not wanted:
        fail(NO_PHRASE)
    repository, _, transcript = locate(session, config_dir, project)
    run = one_session(repository, transcript)
    found = Tracer(wanted, matching_rows, read_body).trace(run)
    if as_json:
        print_json(trace_json(run, wanted, found))
    elif found.chains:
        most = len(found.chains) if every_chain else _MOST_CHAINS
        described = _with_descriptions(run, found.chains[:most])
        print_lines(lambda width: trace_report(described, wanted, found, most, read_excerpt, width))
    if not found.chains:
        say(" ".join(nowhere(wanted.words)))
        sys.exit(1)


def _print_unseen(session: Session, as_json: bool) -> None:
    checks = {agent.id: checked(session, agent, read_body) for agent in session.agents.values() if agent.result}
    if as_json:
        print_json(unseen_json(checks))
        return
    marked = {agent_id: session.agents[agent_id] for agent_id, check in checks.items() if check.marks}
    described = TextResolver().of(replace(session, agents=marked))
    print_lines(lambda width: unseen_report(described, checks, width))


def _with_descriptions(session: Session, chains: list[Chain]) -> Session:
    """Read the descriptions of only the agents in these chains, since no others are printed."""
    shown = {hop.arrival.agent: session.agents[hop.arrival.agent] for chain in chains for hop in chain}
    return TextResolver().of(replace(session, agents=shown))
