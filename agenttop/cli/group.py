"""Finds the command that was asked for. With none, the live screen opens."""

from __future__ import annotations

import io
import sys
from importlib import import_module
from typing import NamedTuple

import click

from agenttop import __version__
from agenttop.config import FILE_NAME
from agenttop.folders import preferences_folder


class CommandEntry(NamedTuple):
    """An entry names a command, and holds its line in `--help`, so that the help imports no command."""

    name: str
    module: str  # It has a function of the command's name, and is imported only when the command is called.
    summary: str


COMMANDS_BY_JOB = {
    "Watch": (
        CommandEntry("watch", "agenttop.tui.command", "Open the live screen (the default)."),
        CommandEntry("demo", "agenttop.demo.command", "Watch a simulated run."),
        CommandEntry("sessions", "agenttop.features.board.command", "List this project's sessions."),
    ),
    "See what a run did": (
        CommandEntry("tree", "agenttop.features.tree.command", "Print a session's agents and findings."),
        CommandEntry("files", "agenttop.features.files.command", "Say who read and changed which files."),
        CommandEntry("trace", "agenttop.features.trace.command", "Show where a phrase came from."),
        CommandEntry(
            "export", "agenttop.features.export.command", "Write a Markdown report or an OpenTelemetry trace."
        ),
    ),
    "Spend less": (
        CommandEntry(
            "profile", "agenttop.features.profile.command", "Say why a run cost that, and what would cost less."
        ),
        CommandEntry("diff", "agenttop.features.diff.command", "Compare two sessions, to see whether a change helped."),
        CommandEntry("usage", "agenttop.features.usage.command", "Add up spend across sessions."),
    ),
    "Design agents": (
        CommandEntry("init", "agenttop.features.planning.init_command", "Write a working set of nested definitions."),
        CommandEntry("types", "agenttop.features.planning.types_command", "Print which agent type may spawn which."),
        CommandEntry("lint", "agenttop.features.planning.lint_command", "Find faults in the definitions."),
        CommandEntry("plan", "agenttop.features.planning.plan_command", "Forecast a run's agents, tokens and dollars."),
    ),
    "Control a run": (
        CommandEntry(
            "pause", "agenttop.control.guard.pause_command", "Hold an agent and all below it, or let them go on."
        ),
        CommandEntry("stop", "agenttop.control.guard.stop_command", "Stop an agent and all below it."),
        CommandEntry("guard", "agenttop.control.guard.command", "Hold runs to limits on cost, agents and depth."),
        CommandEntry("check", "agenttop.features.check.command", "Exit with 1 if a run broke a limit."),
    ),
    "Set up": (
        CommandEntry(
            "install", "agenttop.control.plugin.command", "Add agenttop to Claude Code, for /top and for stopping."
        ),
        CommandEntry("uninstall", "agenttop.control.plugin.command", "Take agenttop's plugin out of Claude Code."),
        CommandEntry("statusline", "agenttop.control.statusline.command", "Show agents and cost in the status line."),
        CommandEntry("doctor", "agenttop.control.doctor", "Check the set-up, and print facts for a bug report."),
    ),
}
COMMANDS = {entry.name: entry for entries in COMMANDS_BY_JOB.values() for entry in entries}
_DEFAULT = "watch"


class _Commands(click.Group):
    """This group imports a command only when it is called, and takes any other first word for a session."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command = getattr(import_module(COMMANDS[cmd_name].module), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        name_width = max(map(len, COMMANDS))  # The summaries line up across the groups.
        for job, entries in COMMANDS_BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl([(entry.name.ljust(name_width), entry.summary) for entry in entries])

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
