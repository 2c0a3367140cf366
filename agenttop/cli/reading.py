"""Reads sessions for a command, with progress on a terminal."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

import click

from agenttop.cli.common import fail, world_of
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.sessions.all_sessions import read_all_sessions
from agenttop.sessions.locator import NoSuchSession
from agenttop.sessions.reader import Progress
from agenttop.sessions.repository import SessionRepository
from agenttop.world import World

_QUIET_SECONDS = 0.5  # A reading that ends sooner shows no progress.
_REDRAW_SECONDS = 0.1

_UNIT_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}

When = Callable[[float], float]  # A time, given what time it is now.


class Located(NamedTuple):
    """This is a session's main transcript, with the world of its project and a repository to open it in."""

    repository: SessionRepository
    world: World
    transcript: str


def parse_when(text: str) -> When:
    """Parse the value of --since, which is a span back from now or a local day."""
    if span := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([mhdw])", text.strip().lower()):
        return lambda now: max(0.0, now - float(span[1]) * _UNIT_SECONDS[span[2]])
    try:
        day = datetime.strptime(text.strip(), "%Y-%m-%d")
    except ValueError:
        raise ValueError(f"{text!r} is neither a day, such as 2026-12-01, nor a span, such as 5h or 7d") from None
    return lambda _: day.timestamp() if day.year > 1970 else 0.0


all_option = click.option("--all", "everywhere", is_flag=True, help="Every project.")
since_option = click.option(
    "--since", type=parse_when, metavar="WHEN", help="From a local day, 2026-12-01, or back from now: 5h, 7d."
)


def locate(session: str | None, config_dir: str | None, project: str | None) -> Located:
    """Find the session that a command's arguments name, or fail with the cause."""
    repository = SessionRepository(world_of(config_dir, project))
    try:
        transcript = repository.find(session)
    except NoSuchSession as error:
        fail(str(error))
    return Located(repository, world_for(repository, transcript, session, project), transcript)


def world_for(repository: SessionRepository, transcript: str, session: str | None, project: str | None) -> World:
    """Return the world in which to judge a session. A named one brings its own project, unless --project is given."""
    if session and not project:
        return repository.world_of(transcript, None)
    return repository.world_of(transcript, repository.world)


def one_session(repository: SessionRepository, transcript: str) -> Session:
    with _progress("the session") as progress:
        return repository.open(transcript, progress)


def past_sessions(world: World, everywhere: bool = False) -> list[Session]:
    return sessions_in(SessionRepository(world), everywhere)


def sessions_in(repository: SessionRepository, everywhere: bool, with_entries: bool = False) -> list[Session]:
    with _progress("sessions") as progress:
        return read_all_sessions(repository, everywhere, progress, with_entries)


def agent_named(session: Session, start: str) -> Agent:
    """Return the agent with this id, or the only one whose id starts so. Otherwise, fail."""
    found = [agent for key, agent in session.agents.items() if key.startswith(start)]
    if start not in session.agents and len(found) != 1:
        fail(f"{len(found)} agents of session {session.id[:8]} have an id that starts with {start!r}")
    return session.agents.get(start, found[0])


@contextmanager
def _progress(what: str) -> Iterator[Progress | None]:
    """Yield a function that shows progress on a terminal, or None if there is no terminal. Wipe it at the end."""
    due = time.monotonic() + _QUIET_SECONDS
    shown = ""

    def show(share: float) -> None:
        nonlocal due, shown
        if time.monotonic() > due:
            due = time.monotonic() + _REDRAW_SECONDS
            shown = f"Reading {what}: {min(share, 1):4.0%}"
            click.echo(f"\r{shown}", err=True, nl=False)

    try:
        yield show if sys.stderr and sys.stderr.isatty() else None
    finally:
        if shown:
            click.echo(f"\r{' ' * len(shown)}\r", err=True, nl=False)
