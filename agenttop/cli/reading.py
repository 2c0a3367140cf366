"""Reads sessions for a command, with progress on a terminal."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import click

from agenttop.cli.common import fail, world_of
from agenttop.library.history import history
from agenttop.library.reader import Progress
from agenttop.library.sessions import Library
from agenttop.library.shelf import NoSuchSession
from agenttop.model.session import Session
from agenttop.world import World

Value = TypeVar("Value")

_QUIET_SECONDS = 0.5

all_option = click.option("--all", "everywhere", is_flag=True, help="Every project.")


def locate(session: str | None, config_dir: str | None, project: str | None) -> tuple[Library, World, str]:
    library = Library(world_of(config_dir, project))
    try:
        transcript = library.find(session)
    except NoSuchSession as error:
        fail(str(error))
    return (
        library,
        library.world_of(transcript, None if session and not project else library.world),
        transcript,
    )


def one_session(library: Library, transcript: str) -> Session:
    with _progress("the session") as progress:
        return _kept_to_the_end(library.open(transcript, progress))


def past_sessions(world: World, everywhere: bool = False) -> list[Session]:
    with _progress("sessions") as progress:
        return _kept_to_the_end(history(Library(world), everywhere, progress))


def _kept_to_the_end(value: Value) -> Value:
    """To free a large session object by object takes a twentieth of a command's time. A cycle spares that."""
    cycle: list[object] = [value]
    cycle.append(cycle)
    return value


@contextmanager
def _progress(what: str) -> Iterator[Progress | None]:
    due = time.monotonic() + _QUIET_SECONDS
    shown = ""

    def show(share: float) -> None:
        nonlocal due, shown
        if time.monotonic() > due:
            due, shown = time.monotonic() + 0.1, f"Reading {what}: {min(share, 1):4.0%}"
            click.echo(f"\r{shown}", err=True, nl=False)

    try:
        yield show if sys.stderr and sys.stderr.isatty() else None
    finally:
        if shown:
            click.echo(f"\r{' ' * len(shown)}\r", err=True, nl=False)
