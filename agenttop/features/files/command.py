"""`agenttop files` says who read and changed which files, or prints the edits as a patch."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from agenttop.cli.common import json_option, place_options, print_json, print_lines, say, session_argument
from agenttop.cli.reading import agent_named, locate, one_session
from agenttop.features.files.history import FileAccess
from agenttop.features.files.json_output import files_json
from agenttop.features.files.report import files_report
from agenttop.features.files.rows import SHELL_NOTE
from agenttop.features.files.survey import FileSurvey
from agenttop.features.profile.profiler import Profiler
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.sessions.bodies import PROFILE_LOOKUPS, read_body
from agenttop.sessions.text_resolver import TextResolver
from agenttop.text import words
from agenttop.text.lines import line
from agenttop.text.styled import Text

if TYPE_CHECKING:
    from datetime import tzinfo

_PATCH_STYLES = {"#": "muted", "@": "accent", "+": "done", "-": "failed", "d": "strong"}  # By a line's first character.


@click.command()
@session_argument
@click.option("--agent", metavar="ID", help="Only the subtree of the agent with this id, or the start of it.")
@click.option(
    "--patch", "as_patch", is_flag=True, help="Print the edits in order, as a diff. Exit 1 if it is not exact."
)
@place_options
@json_option
def files(
    session: str | None, agent: str | None, as_patch: bool, as_json: bool, config_dir: str | None, project: str | None
) -> None:
    """Say who read and changed which files. Changes made through the shell may be missing."""
    if as_patch and as_json:
        raise click.UsageError("Choose one of --json and --patch.")
    repository, world, transcript = locate(session, config_dir, project)
    run = TextResolver().of(one_session(repository, transcript))
    root = agent_named(run, agent) if agent else run.main
    survey = FileSurvey(read_body, Profiler(repository.prices, PROFILE_LOOKUPS))
    if as_patch:
        _print_patch(run, root, survey.touches(run), world.zone)
        return
    touched = survey.of(run, root)
    if as_json:
        print_json(files_json(touched))
    else:
        print_lines(lambda width: files_report(run, root, touched, world.zone, width))


def _print_patch(session: Session, root: Agent, touches: dict[str, list[FileAccess]], zone: tzinfo | None) -> None:
    from agenttop.features.files.patch import Patch

    patch = Patch(session, zone)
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
        print_lines(lambda _: map(_coloured, lines))
    else:
        sys.stdout.buffer.writelines(f"{text}\n".encode() for text in lines)
        sys.stdout.flush()


def _coloured(text: str) -> Text:
    style = _PATCH_STYLES.get(text[0], "")
    return line((text.rstrip("\r").expandtabs(4), style))
