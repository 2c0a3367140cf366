"""Finds the command that was asked for. With none, the live screen opens."""

from __future__ import annotations

import io
import sys
from importlib import import_module

import click

from agenttop import __version__
from agenttop.config import FILE_NAME
from agenttop.folders import preferences_folder

COMMANDS = (
    "demo",
    "tree",
    "profile",
    "diff",
    "trace",
    "files",
    "types",
    "lint",
    "plan",
    "init",
    "sessions",
    "usage",
    "export",
    "guard",
    "stop",
    "statusline",
    "check",
    "doctor",
)
_DEFAULT = "watch"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [_DEFAULT, *COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command = getattr(import_module(f"agenttop.cli.{cmd_name}"), cmd_name)
        return command

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"\nPrices, a budget and rules to ignore can be set in {preferences_folder() / FILE_NAME}\n")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (_DEFAULT, *COMMANDS, "--help", "-h", "--version"):
            args = [_DEFAULT, *args]
        return super().parse_args(ctx, args)


@click.group(
    cls=_Commands,
    subcommand_metavar="[SESSION] | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def agenttop() -> None:
    """See inside Claude Code's nested subagents.

    With no command, opens the live screen. SESSION is an id, a unique start of one, or a transcript's path.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
