"""Loads the entries of many stored sessions on several cores. For most, that means reading the transcripts again."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial

from agenttop.model.entry import Entry, Trail
from agenttop.model.session import Session
from agenttop.sessions.workers import run_aside, split_work

_BYTES_PER_ENTRY = 2500  # About this much of a transcript is read for each entry.


def load_entries(sessions: Iterable[Session]) -> None:
    """Fetch now the entries that these sessions' agents would otherwise fetch one by one."""
    trails = {session.path: _unread_trails(session) for session in sessions}
    sizes = {path: _BYTES_PER_ENTRY * sum([trail.count for trail in trails[path]]) for path in trails}
    own_share, *other_shares = [[trail for path in paths for trail in trails[path]] for paths in split_work(sizes)]
    with ExitStack() as forks:
        waits = []
        for share in other_shares:
            waits.append(forks.enter_context(run_aside(partial(_entries_of, share), list[list[Entry]], is_long=True)))
        _entries_of(own_share)
        for share, wait in zip(other_shares, waits, strict=True):
            for trail, entries in zip(share, wait(), strict=True):
                trail.entries = entries


def _unread_trails(session: Session) -> list[Trail]:
    return [agent.work.trail for agent in session.agents.values() if agent.work.trail.needs_reading]


def _entries_of(trails: list[Trail]) -> list[list[Entry]]:
    return [list(trail.entries) for trail in trails]
