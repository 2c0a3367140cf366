"""`agenttop files`."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from agenttop.cli.common import json_option, place_options, print_json, print_lines, say, session_argument
from agenttop.cli.json_parts import iso
from agenttop.cli.reading import agent_named, locate, one_session
from agenttop.features.files.history import FileAccess
from agenttop.features.files.rows import NO_FILES, SHELL_NOTE, FileItems, tally
from agenttop.features.files.survey import FileSurvey, TouchedFile
from agenttop.features.profile.profiler import Profiler
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.sessions.bodies import GAUGES, read_body
from agenttop.sessions.text_resolver import TextResolver
from agenttop.text import words
from agenttop.text.lines import fit, joined, line
from agenttop.text.styled import Text

if TYPE_CHECKING:
    from datetime import tzinfo

_PATCH_STYLES = {"#": "muted", "@": "accent", "+": "done", "-": "failed", "d": "strong"}


@click.command()
@session_argument
@click.option("--agent", metavar="ID", help="Only the subtree of the agent with this id, or the start of it.")
@click.option(
    "--patch", "as_patch", is_flag=True, help="Print the edits in order, as a diff. Exit 1 if it is not exact."
)
@place_options
@json_option
def files(session: str | None, agent: str | None, as_patch: bool, as_json: bool, **place: str | None) -> None:
    """Say who read and changed which files. Changes made through the shell may be missing."""
    if as_patch and as_json:
        raise click.UsageError("Choose one of --json and --patch.")
    repository, world, transcript = locate(session, place["config_dir"], place["project"])
    run = TextResolver().of(one_session(repository, transcript))
    root, survey = (
        agent_named(run, agent) if agent else run.main,
        FileSurvey(read_body, Profiler(repository.prices, GAUGES)),
    )
    if as_patch:
        _print_patch(run, root, survey.touches(run), world.zone)
        return
    found = survey.of(run, root)
    if as_json:
        print_json({"files": [_file_json(file) for file in found]})
    else:
        print_lines(lambda width: _report(run, root, found, world.zone, width))


def _file_json(file: TouchedFile) -> dict[str, Any]:
    cost = file.read_cost
    return {
        "path": file.path,
        "read_by": file.read_by,
        "reads": file.reads,
        "read_cost_usd": round(cost.priced, 6) if cost and not cost.lower_bound else None,
        "edits": [
            {
                "agent": touch.agent,
                "call": touch.call.call,
                "tool": touch.call.name,
                "at": iso(touch.call.at),
                "added": diff.added,
                "removed": diff.removed,
            }
            for touch, diff in file.edits
        ],
        "collision": bool(file.colliding),
    }


def _report(
    session: Session, root: Agent, found: Sequence[TouchedFile], zone: tzinfo | None, width: int
) -> Iterator[Text]:
    what = root.description if root.parent else session.title or session.id[:8]
    yield fit(joined([("Files", "heading"), *(tally(found) if found else ()), (what, "strong")]), width)
    rows = FileItems(session, found, zone)
    for file, item in zip(found, rows.items(), strict=True):
        yield item.draw("", width)
        yield from (rows.touch_row(file, touch, "  ", width) for touch, _ in file.edits)
    yield line() if found else line((NO_FILES, "muted"))
    diffs = [diff for file in found for diff in file.diffs.values()]
    yield line((SHELL_NOTE + " --patch prints the edits." * bool(diffs), "muted"))
    if any(diff.removed is None for diff in diffs):
        yield line(("? stands for lines that the transcript does not record.", "muted"))
    if any(file.read_cost for file in found):
        yield line(("A cost is an estimate: of those reads, and of carrying them in later requests.", "muted"))


def _print_patch(session: Session, root: Agent, touches: dict[str, list[FileAccess]], zone: tzinfo | None) -> None:
    from agenttop.features.files.patch import Patch

    patch = Patch(session, zone)
    lines = patch.lines(touches, root)
    if sys.stdout.isatty():
        styled = ((text.rstrip("\r").expandtabs(4), _PATCH_STYLES.get(text[0], "")) for text in lines)
        print_lines(lambda _: map(line, styled))
    else:
        sys.stdout.buffer.writelines(f"{text}\n".encode() for text in lines)
        sys.stdout.flush()
    if not patch.edits:
        say(f"no change to a file is recorded. {SHELL_NOTE}")
    elif patch.left_out or patch.in_doubt:
        counts = ((patch.left_out, "cannot be applied"), (patch.in_doubt, "may not apply"))
        edits = words.plural(patch.edits, "edit")
        faults = ", and ".join(f"{count} of {edits} {fault}" for count, fault in counts if count)
        say(f"the patch is not exact: {faults}. See its comments.")
        sys.exit(1)
