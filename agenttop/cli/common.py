"""Holds the options and the ways of printing that the commands share."""

from __future__ import annotations

import codecs
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click
import orjson

from agenttop.claude.file_names import SETTINGS_FOLDER
from agenttop.config import ConfigError, load_config
from agenttop.folders import preferences_folder
from agenttop.model.finding import RULES
from agenttop.text.safe import one_line
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.text.styled import Text

Command = TypeVar("Command", bound=Callable[..., Any])

PIPE_WIDTH = 120
IN_DEMO = "agenttop.in_demo"  # The demo sets this in click's `meta`, so that a command that it runs keeps no history.
_MOST_DOLLARS = 1e9

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
ignore_option = click.option(
    "--ignore", multiple=True, metavar="RULE", type=click.Choice(list(RULES)), help="Turn a rule off. Can be repeated."
)
session_argument = click.argument("session", required=False)


def place_options(command: Command) -> Command:
    """Give a command --config-dir and --project."""
    config = click.option("--config-dir", metavar="DIR", help="Default: $CLAUDE_CONFIG_DIR, else ~/.claude.")
    project = click.option(
        "--project", metavar="DIR", help="Whose sessions and definitions. Default: the session's folder, else this one."
    )
    return config(project(command))


def dollars(text: str) -> float:
    """Parse an option's amount of money. Click turns the ValueError into a usage message."""
    amount = float(str(text).removeprefix("$"))
    if not 0 < amount < _MOST_DOLLARS:
        raise ValueError("it must be above 0")
    return amount


budget_option = click.option("--budget", type=dollars, metavar="DOLLARS", help="Show progress towards this much.")


def say(message: str) -> None:
    """Print a message to the standard error."""
    click.echo(f"agenttop: {one_line(message)}", err=True)


def fail(message: str) -> NoReturn:
    """Print a message to the standard error, and exit with 1."""
    say(message)
    sys.exit(1)


def world_of(config_dir: str | None, project: str | None) -> World:
    """Return this machine's world for those options, or fail with the cause."""
    try:
        world = World.here(config_dir, project, load_config(preferences_folder()))
    except FileNotFoundError:
        fail("the current folder no longer exists")
    except ConfigError as error:
        fail(str(error))
    context = click.get_current_context(silent=True)
    if context and context.meta.get(IN_DEMO):
        return world
    return world.with_history()


def project_settings_folder(world: World, named: bool) -> Path:
    """Return the project's `.claude` for a command that writes there, or fail where it must not.

    With `named`, the project is the folder at hand, and not the root above it.
    """
    root = world.folder if named else world.root
    if not root.is_dir():
        fail(f"{root} is no folder")
    if world.is_in_config(root / SETTINGS_FOLDER) or root == world.home:
        fail(
            f"{root / SETTINGS_FOLDER} is Claude Code's own config folder, where agenttop never writes: go to a project"
        )
    return root / SETTINGS_FOLDER


def print_json(document: dict[str, Any]) -> None:
    """Print the document in ASCII, so that no control character in a transcript reaches a terminal."""
    document = {"schema": 1, **document}
    try:
        data = orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:  # A file's name that is no text.
        data = f"{json.dumps(document)}\n".encode()
    if not data.isascii():
        data = data.decode().encode("ascii", "json-escapes")
    sys.stdout.buffer.write(data.replace(b"\x7f", b"\\u007f"))


def _json_escapes(error: UnicodeError) -> tuple[str, int]:
    """Return JSON's escapes for the characters that ASCII lacks, and the place at which encoding goes on."""
    assert isinstance(error, UnicodeEncodeError)
    return json.encoder.encode_basestring_ascii(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error("json-escapes", _json_escapes)


def print_lines(report: Callable[[int], Iterable[Text]]) -> None:
    """Print the lines that `report` makes for the width at hand."""
    from agenttop.cli.printing import print_report

    print_report(report, PIPE_WIDTH)
