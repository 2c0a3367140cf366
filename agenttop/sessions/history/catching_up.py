"""Brings the history up to date with the disk. It reads only the sessions that have changed since they were kept."""

from __future__ import annotations

import os

from agenttop.claude.layout import SIDECAR, checkout_of, session_id
from agenttop.model.session import Session
from agenttop.sessions.all_sessions import read_separately
from agenttop.sessions.history.file import HistoryFault, Listed
from agenttop.sessions.history.keeper import History, stamp_of
from agenttop.sessions.history.recall import Scope, everywhere
from agenttop.sessions.history.records import storable
from agenttop.sessions.locator import SessionPaths
from agenttop.sessions.reader import Progress
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.session_files import SessionFiles

_CLOCK_SLACK_SECONDS = 3600  # A mounted folder's clock can differ from the one that dated the rows.


def catch_up(
    repository: SessionRepository, history: History, scope: Scope, since: float = 0, progress: Progress | None = None
) -> dict[str, Session]:
    """Keep every session in the scope that can have spent something since then. This raises HistoryFault.

    Return by id those that were new to the history, which need not be made again from what it kept.
    """
    # The history is asked first, so that a session which begins meanwhile is not taken for a deleted one.
    listed = history.file.on_disk()
    paths = repository.locator.sessions()
    ids = {path: storable(session_id(path)) for path in paths}
    deleted = listed.keys() - ids.values()
    history.file.mark_gone(deleted)

    if scope is not everywhere:
        wanted = _ids_in_project(repository, listed, scope)
        paths = {path: files for path, files in paths.items() if ids[path] in wanted}
    outdated = {
        path: files for path, files in paths.items() if not _is_kept(repository, path, files, listed.get(ids[path]))
    }
    if since:
        outdated = _bearing_on(repository, outdated, since)
    read = list(read_separately(repository, outdated, progress))  # To read a session is to keep it.
    repository.header_cache.save()
    if deleted:
        repository.store.forget_deleted(ids)
    if history.fault:
        raise HistoryFault(history.fault)
    return {session.id: session for session in read if session.id not in listed}


def _ids_in_project(repository: SessionRepository, listed: dict[str, Listed], scope: Scope) -> set[str]:
    """Only the history knows whose a session is once its main transcript is gone."""
    on_disk = {storable(session_id(path)) for path in repository.project().transcripts()}
    return on_disk | {key for key, kept in listed.items() if scope(kept.place, kept.cwd)}


def _is_kept(repository: SessionRepository, main: str, paths: list[str], kept: Listed | None) -> bool:
    """Say whether the session is kept as it is now. One that was live, or has teammates, never seems to be."""
    if kept is None:
        return False
    files = SessionFiles(main)
    files.check(dict.fromkeys([main, *paths]))
    return kept.stamp == stamp_of(files.checksum, repository.environments.of(kept.cwd))


def _bearing_on(repository: SessionRepository, sessions: SessionPaths, since: float) -> SessionPaths:
    """Return the sessions that wrote since then, with those that decide whom their responses are credited to."""
    recent = {path: files for path, files in sessions.items() if _wrote_since(files, since)}
    repository.header_cache.preload({os.path.dirname(path) for path in recent})
    headers = [repository.header_cache.of(path) for path in recent]
    if any(header.teammate for header in headers):
        return sessions  # Only its lead's transcript says whose teammate it is.
    first_messages = {header.uuid for header in headers if header.uuid}
    for path in _beside(recent, sessions):
        if repository.header_cache.of(path).uuid in first_messages:
            recent[path] = sessions[path]
    return recent


def _beside(some: SessionPaths, sessions: SessionPaths) -> list[str]:
    """Return the sessions that lie in the same project as one of these, or in one of its worktrees."""
    checkouts = {checkout_of(os.path.dirname(path)) for path in some}
    return [path for path in sessions if checkout_of(os.path.dirname(path)) in checkouts]


def _wrote_since(files: list[str], since: float) -> bool:
    from agenttop.sessions.transcript_ends import ends_before  # Only a question about a span needs it.

    for path in files:
        try:
            if path.endswith(SIDECAR) or os.path.getmtime(path) < since - _CLOCK_SLACK_SECONDS:
                continue
            # Copying a file makes it look new, so its last rows are asked too.
            if not ends_before(path, since):
                return True
        except (OSError, ValueError):
            return True
    return False
