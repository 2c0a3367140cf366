"""Finds the command that was asked for. With none, the live screen opens."""

from __future__ import annotations

import io
import sys
from importlib import import_module

import click

from agenttop import __version__
from agenttop.config import FILE_NAME
from agenttop.folders import preferences_folder

# Each command is a function of its own name in this module, which is imported only when the command is called.
COMMANDS = {
    "watch": "agenttop.tui.command",
    "demo": "agenttop.demo.command",
    "tree": "agenttop.features.tree.command",
    "profile": "agenttop.features.profile.command",
    "diff": "agenttop.features.diff.command",
    "trace": "agenttop.features.trace.command",
    "files": "agenttop.features.files.command",
    "types": "agenttop.features.planning.types_command",
    "lint": "agenttop.features.planning.lint_command",
    "plan": "agenttop.features.planning.plan_command",
    "init": "agenttop.features.planning.init_command",
    "sessions": "agenttop.features.board.command",
    "usage": "agenttop.features.usage.command",
    "export": "agenttop.features.export.command",
    "install": "agenttop.control.plugin.command",
    "uninstall": "agenttop.control.plugin.command",
    "guard": "agenttop.control.guard.command",
    "stop": "agenttop.control.guard.stop_command",
    "statusline": "agenttop.control.statusline.command",
    "check": "agenttop.features.check.command",
    "doctor": "agenttop.control.doctor",
}
_DEFAULT = "watch"


class _Commands(click.Group):
    """This group imports a command only when it is called, and takes any other first word for a session."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command = getattr(import_module(COMMANDS[cmd_name]), cmd_name)
        return command

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"\nPrices, a budget and rules to ignore can be set in {preferences_folder() / FILE_NAME}\n")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*COMMANDS, "--help", "-h", "--version"):
            args = [_DEFAULT, *args]
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, rest


def _refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Refuse an option that takes one value and is given twice. Click would keep the last in silence."""
    command = ctx.command
    try:
        _, rest, given = command.make_parser(ctx).parse_args(list(args))
    except click.UsageError:
        return  # The command's own parsing reports it.
    for option in given:
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag or option.count)
        if takes_one and given.count(option) > 1:
            raise click.UsageError(f"{option.opts[0]} takes one value, so give it only once.", ctx)
    if isinstance(command, click.Group) and rest:
        inner = command.get_command(ctx, rest[0])
        if inner:
            _refuse_repeats(click.Context(inner, ctx, rest[0]), rest[1:])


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
