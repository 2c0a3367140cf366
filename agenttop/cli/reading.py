"""Reads sessions for a command, with progress on a terminal."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

import click

from agenttop.cli.common import fail, say, world_of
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
_LATEST_DAY = datetime(3000, 1, 1)  # Some systems have no time stamp for a later one.


class Located(NamedTuple):
    """This is a session's main transcript, with the world of its project and a repository to open it in."""

    repository: SessionRepository
    world: World
    transcript: str


class When(NamedTuple):
    """This is the value of --since or --until. It is called with what time it is now, and returns a time."""

    text: str
    seconds_ago: float | None = None
    at: float = 0.0

    def __call__(self, now: float) -> float:
        if self.seconds_ago is None:
            return self.at
        return max(0.0, now - self.seconds_ago)


def parse_when(text: str, days_later: int = 0) -> When:
    """Parse a span back from now, or a local day. Of a day it takes the midnight so many days after its start."""
    text = text.strip().lower()
    if span := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([mhdw])", text):
        return When(text, seconds_ago=float(span[1]) * _UNIT_SECONDS[span[2]])
    try:
        day = datetime.strptime(text, "%Y-%m-%d")
    except ValueError:
        raise ValueError(f"{text!r} is neither a day, such as 2026-12-01, nor a span, such as 5h or 7d") from None
    if day.year <= 1970:
        return When(text)
    return When(text, at=(min(day, _LATEST_DAY) + timedelta(days=days_later)).timestamp())


def _until(text: str) -> When:
    return parse_when(text, days_later=1)  # The day itself is included.


def months_hint(since: When) -> str | None:
    """Return what to tell somebody who found nothing, and may have taken `m` for months."""
    if not since.text.endswith("m"):
        return None
    return f"nothing was spent since {since.text} ago, and m means minutes: for a month, use --since 30d or --by month"


all_option = click.option("--all", "everywhere", is_flag=True, help="Every project.")
since_option = click.option(
    "--since", type=parse_when, metavar="WHEN", help="From a local day, 2026-12-01, or back from now: 5h, 7d."
)
until_option = click.option(
    "--until", type=_until, metavar="WHEN", help="To the end of a local day, or to so long ago, as with --since."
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
    with progress_of("the session") as progress:
        session = repository.open(transcript, progress)
    _tell_of_history_fault(repository)
    return session


def past_sessions(world: World, everywhere: bool = False) -> list[Session]:
    return sessions_in(SessionRepository(world), everywhere)


def sessions_in(repository: SessionRepository, everywhere: bool, with_entries: bool = False) -> list[Session]:
    with progress_of("sessions") as progress:
        sessions = read_all_sessions(repository, everywhere, progress, with_entries)
    _tell_of_history_fault(repository)
    return sessions


def past_and_deleted_sessions(world: World) -> list[Session]:
    """Return the project's sessions, and after them the figures of those that only the history has."""
    from agenttop.sessions.history.deleted import with_deleted_sessions  # Few commands need it.

    repository = SessionRepository(world)
    with progress_of("sessions") as progress:
        present = read_all_sessions(repository, everywhere=False, progress=progress)
    sessions = with_deleted_sessions(repository, present)
    _tell_of_history_fault(repository)
    return sessions


def _tell_of_history_fault(repository: SessionRepository) -> None:
    if repository.history and repository.history.fault:
        say(f"{repository.history.fault}; it is left as it is, and only the transcripts on disk are counted")


def agent_named(session: Session, start: str) -> Agent:
    """Return the agent with this id, or the only one whose id starts so. Otherwise, fail."""
    found = [agent for key, agent in session.agents.items() if key.startswith(start)]
    if start not in session.agents and len(found) != 1:
        fail(f"{len(found)} agents of session {session.id[:8]} have an id that starts with {start!r}")
    return session.agents.get(start, found[0])


@contextmanager
def progress_of(what: str) -> Iterator[Progress | None]:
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
