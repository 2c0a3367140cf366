"""`agenttop files` says who read and changed which files, or prints the edits as a patch."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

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
from agenttop.cli.reading import agent_named, locate, one_session
from agenttop.features.files.history import FileAccess
from agenttop.features.files.json_output import files_json
from agenttop.features.files.report import files_report
from agenttop.features.files.rows import SHELL_NOTE
from agenttop.features.files.story import coloured, file_story, paths_named
from agenttop.features.files.survey import FileSurvey
from agenttop.features.profile.profiler import Profiler
from agenttop.model.agent import Agent
from agenttop.model.paths import within
from agenttop.model.session import Session
from agenttop.sessions.bodies import PROFILE_LOOKUPS, read_body
from agenttop.sessions.locator import NoSuchSession
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver
from agenttop.text import words

if TYPE_CHECKING:
    from datetime import tzinfo

_MOST_PATHS_SHOWN = 3


class _Arguments(NamedTuple):
    """These are the session and the file that the user named."""

    session: str | None
    path: str | None
    why_no_session: str | None = None  # This is set where a lone argument was taken for a file.


@click.command()
@session_argument
@click.argument("path", required=False)
@click.option("--agent", metavar="ID", help="Only the subtree of the agent with this id, or the start of it.")
@click.option(
    "--patch", "as_patch", is_flag=True, help="Print the edits in order, as a diff. Exit 1 if it is not exact."
)
@place_options
@json_option
def files(
    session: str | None,
    path: str | None,
    agent: str | None,
    as_patch: bool,
    as_json: bool,
    config_dir: str | None,
    project: str | None,
) -> None:
    """Say who read and changed which files. Changes made through the shell may be missing.

    With a PATH, or the end of one, tell that file's story: each read and edit, with its diff.
    """
    if as_patch and as_json:
        raise click.UsageError("Choose one of --json and --patch.")
    named = _arguments(session, path, config_dir, project)
    repository, world, transcript = locate(named.session, config_dir, project)
    run = TextResolver().of(one_session(repository, transcript))
    root = agent_named(run, agent) if agent else run.main
    survey = FileSurvey(read_body, Profiler(repository.prices, PROFILE_LOOKUPS))
    touches = survey.touches(run)
    if named.path is not None:
        path = _touched_path(named.path, run, root, touches, named.why_no_session)
        touches = {path: touches[path]}
    if as_patch:
        _print_patch(run, root, touches, world.zone)
        return
    touched = [file for file in survey.of(run, root) if file.path in touches]
    if as_json:
        print_json(files_json(touched))
    elif named.path:
        print_lines(lambda width: file_story(run, touched[0], world.zone, width))
    else:
        print_lines(lambda width: files_report(run, root, touched, world.zone, width))


def _arguments(first: str | None, second: str | None, config_dir: str | None, project: str | None) -> _Arguments:
    """A lone argument names a session if it can, and else a file."""
    if first and second is None:
        try:
            SessionRepository(world_of(config_dir, project)).find(first)
        except NoSuchSession as error:
            return _Arguments(session=None, path=first, why_no_session=str(error))
    return _Arguments(session=first, path=second)


def _touched_path(
    name: str, session: Session, root: Agent, touches: dict[str, list[FileAccess]], no_session: str | None
) -> str:
    """Return the one file of the subtree that has this name, or fail with the cause."""
    subtree = {agent.id for agent in session.subtree(root)}
    paths = {path for path, accesses in touches.items() if any(access.agent in subtree for access in accesses)}
    found = paths_named(name, paths, session.cwd or "")
    if len(found) > 1:
        examples = ", ".join(within(session.cwd or "", path) for path in found[:_MOST_PATHS_SHOWN])
        fail(f"{len(found)} files end in {name!r}, such as {examples}: give more of the path")
    if not found:
        who = f"agent {root.id[:8]}" if root.parent else f"session {session.id[:8]}"
        message = f"{who} has no recorded read or change of {name!r}"
        if no_session:
            message += f". Nor is that a session: {no_session}"
        fail(message)
    return found[0]


def _print_patch(session: Session, root: Agent, touches: dict[str, list[FileAccess]], zone: tzinfo | None) -> None:
    from agenttop.features.files.patch import EditsPatch

    patch = EditsPatch(session, zone)
    _print_patch_lines(patch.lines(touches, root))
    if not patch.edits:
        say(f"no change to a file is recorded. {SHELL_NOTE}")
        return
    edits = words.plural(patch.edits, "edit")
    faults = []
    if patch.left_out:
        faults.append(f"{patch.left_out} of {edits} cannot be applied")
    if patch.in_doubt:
        faults.append(f"{patch.in_doubt} of {edits} may not apply")
    if faults:
        say(f"the patch is not exact: {', and '.join(faults)}. See its comments.")
        sys.exit(1)


def _print_patch_lines(lines: Iterable[str]) -> None:
    """A terminal gets colours, and anything else gets the exact bytes."""
    if sys.stdout.isatty():
        print_lines(lambda _: map(coloured, lines))
    else:
        sys.stdout.buffer.writelines(f"{text}\n".encode() for text in lines)
        sys.stdout.flush()
