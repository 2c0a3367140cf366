"""Reads past sessions for a command, with progress on a terminal."""

from __future__ import annotations

import sys
import time

import click

from agenttop.library.scan import history
from agenttop.model.summary import Summary
from agenttop.world import World

_QUIET_SECONDS = 0.3

all_option = click.option("--all", "everywhere", is_flag=True, help="Every project.")


def past_sessions(world: World, everywhere: bool = False) -> list[Summary]:
    due = time.monotonic() + _QUIET_SECONDS
    shown = ""

    def progress(done: int, total: int) -> None:
        nonlocal due, shown
        if time.monotonic() > due and sys.stderr.isatty():
            due, shown = time.monotonic() + 0.1, f"Reading sessions: {done} of {total}"
            click.echo(f"\r{shown}", err=True, nl=False)

    try:
        return history(world, everywhere, progress)
    finally:
        if shown:
            click.echo(f"\r{' ' * len(shown)}\r", err=True, nl=False)
