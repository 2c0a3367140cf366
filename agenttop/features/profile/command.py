"""`agenttop profile`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

import click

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
from agenttop.cli.reading import When, agent_named, all_option, locate, one_session, sessions_in, since_option
from agenttop.features.profile.advice import Advice
from agenttop.features.profile.cache import ProfileCache
from agenttop.features.profile.changes import FORMS, CannotForecast, Change, file_for
from agenttop.features.profile.groups import GROUPINGS, Grouping
from agenttop.features.profile.json_output import Profiled, profile_json
from agenttop.features.profile.what_if import WhatIf
from agenttop.features.usage.grouping import usage_by
from agenttop.model.session import Session
from agenttop.model.types import Catalog
from agenttop.model.usage import Spend
from agenttop.sessions.bodies import ALL_TEXTS, LABELS_ONLY
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver
from agenttop.world import World


@click.command()
@session_argument
@all_option
@since_option
@click.option("--agent", metavar="ID", help="Only the subtree of the agent with this id, or the start of it.")
@click.option("--by", type=click.Choice(GROUPINGS), help="What a row is. Default: cause; over many sessions, type.")
@click.option(
    "--what-if", "changes", multiple=True, type=Change.parse, metavar="CHANGE", help=f"{FORMS}. Can be repeated."
)
@click.option(
    "--patch",
    "as_patch",
    is_flag=True,
    help="Print a diff of the changes that keep the work the same, or of --what-if.",
)
@click.option("--folded", is_flag=True, help="Print folded stacks for a flame graph, in millionths of a dollar.")
@click.option("--content", is_flag=True, help="With --folded, name the files, commands and prompts.")
@place_options
@json_option
def profile(
    session: str | None,
    everywhere: bool,
    since: When | None,
    agent: str | None,
    by: Grouping | None,
    changes: tuple[Change, ...],
    as_patch: bool,
    folded: bool,
    content: bool,
    as_json: bool,
    **place: str | None,
) -> None:
    """Say why a run cost what it did, and what would make it cheaper."""
    is_many = not session and (everywhere or since is not None)
    if as_patch + folded + as_json > 1:
        raise click.UsageError("Choose one of --json, --patch and --folded.")
    if (session and everywhere) or (is_many and (agent or by in ("agent", "turn"))):
        raise click.UsageError("SESSION, --agent, --by agent and --by turn are for one session; --all is for many.")
    if (as_patch and agent) or (folded and changes):
        raise click.UsageError("--patch is for a whole run, not an --agent, and --folded draws no --what-if.")
    if content and not folded:
        raise click.UsageError("--content goes with --folded.")
    texts = LABELS_ONLY if folded and not content else ALL_TEXTS
    if is_many:
        repository = SessionRepository(world := world_of(place["config_dir"], place["project"]))
        start = since(world.clock()) if since else 0.0
        past = sessions_in(repository, everywhere)
        sessions = [TextResolver(texts).of(each) for each in past if (each.last_at or 0) >= start]
        ours = set(repository.project().transcripts())
    else:
        repository, world, transcript = locate(session, place["config_dir"], place["project"])
        start = since(world.clock()) if since else 0.0
        sessions, ours = [TextResolver(texts).of(one_session(repository, transcript))], {transcript}
    root = agent_named(sessions[0], agent) if agent else None
    profiles, catalog = ProfileCache(repository, start), world.definitions().load()
    whole = _spend(sessions, start)
    forecast, notes, advice = None, [], Advice()
    if changes:
        try:
            found = WhatIf(sessions, catalog, profiles.profiler).forecast(changes)
            forecast, notes = whole.priced + found.added_dollars, found.notes
        except CannotForecast as error:
            fail(str(error))
    elif not folded:
        advised = [each for each in sessions if each.path in ours]
        advice = profiles.advice(advised, _spend(advised, start).priced, world, catalog)
    if as_patch:
        for note in notes:
            say(note)
        _print_patch(changes, advice, catalog, world)
        return
    samples = profiles.samples(sessions)
    if root:
        inside = {each.id for each in sessions[0].subtree(root)}
        samples = [placed for placed in samples if placed[1].agent in inside]
    result = Profiled(
        sessions=sessions,
        is_many=is_many,
        root=root,
        samples=samples,
        whole=whole,
        since=start,
        by=by or ("type" if is_many else "cause"),
        advice=advice,
        is_searched=any(each.path in ours for each in sessions),
        undefined=_undefined([each for each in sessions if each.path in ours], catalog),
        changes=changes,
        forecast=forecast,
        notes=notes,
    )
    if as_json:
        print_json(profile_json(result))
        return
    from agenttop.features.profile.report import folded_stacks, profile_report

    if folded:
        sys.stdout.writelines(folded_stacks(result, content))
    else:
        print_lines(lambda width: profile_report(result, world, width))


def _spend(sessions: Sequence[Session], since: float) -> Spend:
    return Spend.sum(usage_by(sessions, "session", since, None).values())


def _undefined(sessions: Sequence[Session], catalog: Catalog) -> list[str]:
    ran = {agent.type for each in sessions for agent in each.subagents if agent.kind == "subagent" and agent.ran}
    built_in = {name for each in sessions for name, is_built_in in each.listed_types if is_built_in}
    return sorted(name for name in ran - built_in if name and not catalog.find(name))


def _print_patch(changes: Sequence[Change], advice: Advice, catalog: Catalog, world: World) -> None:
    from agenttop.features.profile.patch import patch

    wanted = [pair for each in advice.savings if each.same_work for pair in zip(each.changes, each.paths, strict=True)]
    left_out: list[str] = []
    for change in changes:
        if path := file_for(change, catalog):
            wanted.append((change, path))
        else:
            left_out.append(f"{change} is not in the patch: no file of yours decides it")
    here = Path.cwd().resolve()
    text, folder = patch(wanted, catalog, world.root, here, left_out)
    if text and folder != here:
        say(f"apply this in {folder}")
    for message in left_out:
        say(message)
    if not text and not left_out:
        say("no change would save 1% and keep the work the same; name any other with --what-if")
    sys.stdout.buffer.write(text.encode())
