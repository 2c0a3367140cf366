"""This module is the command `agenttop profile`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import click
from msgspec.structs import replace

from agenttop.cli.common import (
    fail,
    json_option,
    place_options,
    print_json,
    print_lines,
    say,
    session_argument,
    world_of,
)
from agenttop.cli.reading import When, agent_named, all_option, locate, one_session, parse_when, sessions_in
from agenttop.control.state.limits import Use, five_hour_use
from agenttop.features.limits.weight import is_on_plan, weight_for
from agenttop.features.profile.advice import Advice
from agenttop.features.profile.asker import note_for_asker
from agenttop.features.profile.changes import FORMS, CannotForecast, Change, file_for
from agenttop.features.profile.groups import COMMAND_GROUPINGS, Grouping, SessionSample
from agenttop.features.profile.json_output import profile_json
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.result import ProfileResult
from agenttop.features.profile.stored_profiles import ProfileCache
from agenttop.features.profile.what_if import WhatIf, WhatIfResult
from agenttop.features.usage.grouping import usage_by
from agenttop.model.agent import Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import Texts
from agenttop.model.types import Catalog
from agenttop.model.usage import Spend
from agenttop.sessions.bodies import ALL_TEXTS, LABELS_ONLY
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver
from agenttop.world import World

_Since = When | Literal["window"] | None


class _Selection(Record, frozen=True, kw_only=True):
    """A selection is the sessions that the command was asked about, and where they were found."""

    repository: SessionRepository
    world: World
    since: float
    sessions: list[Session]
    in_project: list[Session]  # If there are any, advice is for these, whose definitions are the ones at hand.
    window: Use | None = None  # The five-hour window, if these are all its sessions.


def _parse_since(text: str) -> _Since:
    if text.strip().lower() == "window":
        return "window"
    return parse_when(text)


@click.command()
@session_argument
@all_option
@click.option(
    "--since",
    type=_parse_since,
    metavar="WHEN",
    help="From a local day, 2026-12-01, back from now: 5h, 7d, or `window`: the current five-hour limit's.",
)
@click.option("--agent", metavar="ID", help="Only the subtree of the agent with this id, or the start of it.")
@click.option(
    "--by", type=click.Choice(COMMAND_GROUPINGS), help="What a row is. Default: cause; over many sessions, type."
)
@click.option(
    "--what-if", "changes", multiple=True, type=Change.parse, metavar="CHANGE", help=f"{FORMS}. Can be repeated."
)
@click.option(
    "--patch",
    "as_patch",
    is_flag=True,
    help="Print a diff of the changes that keep the work the same, or of --what-if. Exit 1 if one is left out.",
)
@click.option("--folded", is_flag=True, help="Print folded stacks for a flame graph, in millionths of a dollar.")
@click.option("--content", is_flag=True, help="With --folded, name the files, commands and prompts.")
@place_options
@json_option
def profile(
    session: str | None,
    everywhere: bool,
    since: _Since,
    agent: str | None,
    by: Grouping | None,
    changes: tuple[Change, ...],
    as_patch: bool,
    folded: bool,
    content: bool,
    as_json: bool,
    config_dir: str | None,
    project: str | None,
) -> None:
    """Say why a run cost what it did, and what would make it cheaper."""
    is_many = not session and (everywhere or since is not None)
    _check_one_output(as_json, as_patch, folded)
    _check_one_or_many(session, everywhere, is_many, agent, by)
    _check_combinations(as_patch, folded, content, agent, changes)

    texts = LABELS_ONLY if folded and not content else ALL_TEXTS
    if is_many:
        selection = _many_sessions(everywhere, since, config_dir, project, texts)
    else:
        selection = _one_session(session, since, config_dir, project, texts)
    root = agent_named(selection.sessions[0], agent) if agent else None
    profiles = ProfileCache(selection.repository, selection.since)
    catalog = _catalog_for(selection)

    forecast = None
    advice = Advice()
    if changes:
        forecast = _forecast(changes, selection.sessions, catalog, profiles.profiler)
    elif not folded:
        advised = selection.in_project or selection.sessions
        cost = _spend(advised, selection.since).priced
        advice = profiles.advice(advised, cost, selection.world, catalog)
    if as_patch:
        _print_patch(changes, forecast, advice, catalog, selection.world)
        return

    weight = weight_for(selection.world, selection.sessions)
    result = ProfileResult(
        sessions=selection.sessions,
        is_many=is_many,
        root=root,
        samples=_samples(profiles, selection.sessions, root),
        whole=_spend(selection.sessions, selection.since),
        since=selection.since,
        by=by or _usual_grouping(selection, is_many),
        advice=advice.with_points(weight),
        is_for_project=bool(selection.in_project),
        undefined_types=_undefined_types(selection.in_project, catalog),
        changes=changes,
        forecast=forecast,
        weight=weight,
        window=selection.window,
    )
    _print_result(result, selection.world, as_json, folded, content)


def _usual_grouping(selection: _Selection, is_many: bool) -> Grouping:
    if selection.window:
        return "session"
    return "type" if is_many else "cause"


def _check_one_output(as_json: bool, as_patch: bool, folded: bool) -> None:
    if [as_json, as_patch, folded].count(True) > 1:
        raise click.UsageError("Choose one of --json, --patch and --folded.")


def _check_one_or_many(
    session: str | None, everywhere: bool, is_many: bool, agent: str | None, by: Grouping | None
) -> None:
    needs_one_session = agent or by in ("agent", "turn")
    if (session and everywhere) or (is_many and needs_one_session):
        raise click.UsageError("SESSION, --agent, --by agent and --by turn are for one session; --all is for many.")


def _check_combinations(
    as_patch: bool, folded: bool, content: bool, agent: str | None, changes: Sequence[Change]
) -> None:
    if (as_patch and agent) or (folded and changes):
        raise click.UsageError("--patch is for a whole run, not an --agent, and --folded draws no --what-if.")
    if content and not folded:
        raise click.UsageError("--content goes with --folded.")


def _one_session(
    name: str | None, since: _Since, config_dir: str | None, project: str | None, texts: Texts
) -> _Selection:
    repository, world, transcript = locate(name, config_dir, project)
    start = _start_of(since, world)
    sessions = [TextResolver(texts).of(one_session(repository, transcript))]
    if not name and (note := note_for_asker(repository, sessions[0])):
        say(note)
    in_project = [session for session in sessions if session.path == transcript]
    return _Selection(repository=repository, world=world, since=start, sessions=sessions, in_project=in_project)


def _many_sessions(
    everywhere: bool, since: _Since, config_dir: str | None, project: str | None, texts: Texts
) -> _Selection:
    world = world_of(config_dir, project)
    repository = SessionRepository(world)
    start = _start_of(since, world)
    is_window = since == "window"  # A limit is the account's, so it covers every project.
    stored = sessions_in(repository, everywhere or is_window, with_entries=True)
    sessions = [TextResolver(texts).of(session) for session in stored if (session.last_at or 0) >= start]
    window = None
    if is_window:
        window = _current_window(world)
        sessions = list(filter(is_on_plan, sessions))
    project_transcripts = set(repository.project().transcripts())
    in_project = [session for session in sessions if session.path in project_transcripts]
    return _Selection(
        repository=repository, world=world, since=start, sessions=sessions, in_project=in_project, window=window
    )


def _start_of(since: _Since, world: World) -> float:
    if since is None:
        return 0.0
    if callable(since):
        return since(world.clock())
    window = _current_window(world)
    if window is None or window.starts_at is None:
        fail(
            "there is no reading of the current five-hour window: a subscriber's sessions give them "
            "after `agenttop install`, and an API key has no such limit"
        )
    return window.starts_at


def _current_window(world: World) -> Use | None:
    return five_hour_use(world.state, str(world.claude_dir), world.clock())


def _catalog_for(selection: _Selection) -> Catalog:
    """Where no session is this project's, a change belongs in the user's own files, which reach every project."""
    catalog = selection.world.definitions().load()
    if selection.in_project:
        return catalog
    settings = replace(catalog.settings, local_file=catalog.settings.user_file)
    types = tuple(definition for definition in catalog.types if definition.scope != "project")
    return replace(catalog, types=types, settings=settings)


def _forecast(changes: Sequence[Change], sessions: list[Session], catalog: Catalog, profiler: Profiler) -> WhatIfResult:
    try:
        return WhatIf(sessions, catalog, profiler).forecast(changes)
    except CannotForecast as error:
        fail(str(error))


def _samples(profiles: ProfileCache, sessions: list[Session], root: Agent | None) -> list[SessionSample]:
    samples = profiles.samples(sessions)
    if root is None:
        return samples
    inside = {agent.id for agent in sessions[0].subtree(root)}
    return [(session, sample) for session, sample in samples if sample.agent in inside]


def _spend(sessions: Sequence[Session], since: float) -> Spend:
    return Spend.sum(usage_by(sessions, "session", since, None).values())


def _undefined_types(sessions: Sequence[Session], catalog: Catalog) -> list[str]:
    """Return the types that ran, but are neither built in nor defined in the catalog."""
    ran = set()
    built_in = set()
    for session in sessions:
        ran |= {agent.type for agent in session.subagents if agent.kind == "subagent" and agent.ran and agent.type}
        built_in |= {name for name, is_built_in in session.listed_types if is_built_in}
    return sorted(name for name in ran - built_in if not catalog.find(name))


def _print_result(result: ProfileResult, world: World, as_json: bool, folded: bool, content: bool) -> None:
    if as_json:
        print_json(profile_json(result))
        return
    # JSON does not wait for the code that draws.
    from agenttop.features.profile.report import folded_stacks, profile_report

    if folded:
        sys.stdout.writelines(folded_stacks(result, content))
    else:
        print_lines(lambda width: profile_report(result, world, width))


def _print_patch(
    changes: Sequence[Change], forecast: WhatIfResult | None, advice: Advice, catalog: Catalog, world: World
) -> None:
    """Print a diff of the changes that were asked for, or of the advice that keeps the work the same."""
    from agenttop.features.profile.patch import make_patch

    if forecast:
        for note in forecast.notes:
            say(note)
    wanted: list[tuple[Change, str]] = []
    for saving in advice.savings:
        if saving.same_work:
            wanted += zip(saving.changes, saving.paths, strict=True)
    left_out = []
    for change in changes:
        if path := file_for(change, catalog):
            wanted.append((change, path))
        else:
            left_out.append(f"{change} is not in the patch: no file of yours decides it")

    here = Path.cwd().resolve()
    patch = make_patch(wanted, catalog, world.root, here)
    left_out += patch.left_out
    if patch.text and patch.folder != here:
        say(f"apply this in {patch.folder}")
    for message in left_out:
        say(message)
    if not patch.text and not left_out:
        say("no change would save 1% and keep the work the same; name any other with --what-if")
    sys.stdout.buffer.write(patch.text.encode())
    if left_out:
        sys.exit(1)
