"""Defines `agenttop check`."""

from __future__ import annotations

import sys
from difflib import get_close_matches

import click
from msgspec.structs import asdict, replace

from agenttop.cli.common import dollars, json_option, place_options, print_json, say, session_argument, world_of
from agenttop.cli.reading import one_session, world_for
from agenttop.features.check.breaches import Breach, Limits, breaches, whole_cost
from agenttop.features.findings.examine import examine
from agenttop.model.agent import Status
from agenttop.model.finding import LINT_RULES, RUN_RULES, SEVERITIES, Finding
from agenttop.model.session import Session
from agenttop.model.text import Texts
from agenttop.sessions.bodies import ALL_TEXTS, LABELS_ONLY
from agenttop.sessions.locator import NoSuchSession
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver
from agenttop.text import words
from agenttop.text.safe import one_line
from agenttop.world import World

_STATUSES = [status.value for status in Status]
_WORDS = [*_STATUSES, *RUN_RULES, *SEVERITIES]
_BY_DEFAULT = ("failed", "lost", "stopped")


def _parse_fail_on(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    """Return the words of --fail-on. An unknown one is refused, since it would let every run pass."""
    found = tuple(word.strip().lower() for value in given for word in value.split(","))
    for word in found:
        if word in LINT_RULES:
            raise click.BadParameter(f"{word!r} is about definitions and not runs: `agenttop lint` checks it")
        if word not in _WORDS:
            near = get_close_matches(word, _WORDS, 1)
            advice = f"Did you mean {near[0]!r}?" if near else f"There are: {', '.join(_WORDS)}."
            raise click.BadParameter(f"{word!r} is no status, rule or severity. {advice}")
    return found


@click.command()
@session_argument
@click.option("--max-cost", type=dollars, metavar="DOLLARS", help="Fail above this, or if the cost is not known.")
@click.option("--max-agents", type=click.IntRange(0), metavar="N", help="Fail if more subagents ran.")
@click.option("--max-depth", type=click.IntRange(0), metavar="N", help="Fail if one ran deeper.")
@click.option(
    "--fail-on",
    multiple=True,
    callback=_parse_fail_on,
    metavar="WHAT,…",
    help=f"Statuses, rules or severities. Default: {','.join(_BY_DEFAULT)}.",
)
@click.option("--content", is_flag=True, help="Include the wording of errors, commands and prompts.")
@place_options
@json_option
def check(
    session: str | None,
    max_cost: float | None,
    max_agents: int | None,
    max_depth: int | None,
    fail_on: tuple[str, ...],
    content: bool,
    config_dir: str | None,
    project: str | None,
    as_json: bool,
) -> None:
    """Exit with 1 if a run broke a limit."""
    limits = Limits(max_cost=max_cost, max_agents=max_agents, max_depth=max_depth, fail_on=fail_on or _BY_DEFAULT)
    texts = ALL_TEXTS if content else LABELS_ONLY
    repository = SessionRepository(world_of(config_dir, project))
    try:
        transcript = repository.find(session)
    except NoSuchSession as error:
        _print_breaches([Breach(limit="session", message=str(error))], as_json)
        sys.exit(1)

    run = TextResolver(texts).of(one_session(repository, transcript))
    findings = []
    if set(limits.fail_on).difference(_STATUSES):  # Only rules and severities need the findings.
        world = world_for(repository, transcript, session, project)
        findings = _findings(repository, world, run, limits, texts)
    found = breaches(run, findings, limits)
    if found or as_json:
        _print_breaches(found, as_json)
    else:
        say(f"session {run.id[:8]} passes: {_figures(run)}")
    sys.exit(1 if found else 0)


def _findings(repository: SessionRepository, world: World, run: Session, limits: Limits, texts: Texts) -> list[Finding]:
    """Return the run's findings. A rule that is asked for by name counts, even if the config file turns it off."""
    options = replace(world.options, ignore=world.options.ignore.difference(limits.fail_on))
    return examine(repository, replace(world, options=options), run, texts).findings


def _print_breaches(found: list[Breach], as_json: bool) -> None:
    if as_json:
        print_json({"breaches": [asdict(breach) for breach in found]})
    else:
        click.echo("\n".join(one_line(f"{breach.limit}: {breach.message}") for breach in found))


def _figures(session: Session) -> str:
    cost = words.cost(session.main.subtree)
    whole = words.dollars(whole_cost(session))
    if whole != words.dollars(session.main.subtree.priced):
        cost = f"{whole} by Claude Code's own total"
    return f"{cost}, {words.plural(session.spawned, 'subagent')}, depth {session.deepest}"
