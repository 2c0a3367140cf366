"""Adds sessions to the history as they are read."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from agenttop.claude.layout import SIDECAR, agent_of, projects_folder, session_id
from agenttop.model.agent import Agent
from agenttop.model.environment import Environment
from agenttop.model.session import Session
from agenttop.model.usage import Request
from agenttop.sessions.history.file import HistoryFault, HistoryFile, Update
from agenttop.sessions.history.merging import merged
from agenttop.sessions.history.records import KeptAgent, KeptResponse, KeptSession, storable
from agenttop.sessions.session_files import SessionFiles
from agenttop.sessions.store import code_stamp


class Sighting(NamedTuple):
    """This is a session as its own files show it. Its figures are taken only if the history lacks them."""

    id: str
    path: str
    stamp: int
    figures: Callable[[], KeptSession]

    def without_session(self) -> Sighting:
        """Take the figures now, so that the session and its entries can be freed."""
        kept = self.figures()
        return self._replace(figures=lambda: kept)


class History:
    """This is a config folder's history. After a fault it is left alone, and `fault` says why."""

    def __init__(self, folder: Path, claude_dir: Path, cache: Path | None) -> None:
        self.file = HistoryFile(folder, claude_dir, cache)
        self.fault = ""
        self._projects = os.path.realpath(projects_folder(claude_dir))
        self._are_ours: dict[str, bool] = {}

    def sighting(self, session: Session, files: SessionFiles) -> Sighting:
        """Note what `keep` needs of the files, so that a reader need not stay in memory until then."""
        statuses = [agent.status.value for agent in session.agents.values()] if session.liveness.live else None
        stamp = stamp_of(files.checksum, session.main.work.environment, statuses)
        transcripts = [path for path in files.on_disk if not path.endswith(SIDECAR)]
        owners = {path: files.owners.get(path) or agent_of(path) for path in transcripts}
        return Sighting(storable(session.id), session.path, stamp, partial(_kept_session, session, owners))

    def lacking(self, sightings: Iterable[Sighting]) -> list[Sighting]:
        """Return those that belong in the history, and that it does not have as they are now."""
        ours = {each.id: each for each in sightings if self._is_ours(each.path)}
        if self.fault or not ours:
            return []
        try:
            listed = self.file.on_disk(ours)
        except HistoryFault as fault:
            self.fault = str(fault)
            return []
        return [each for key, each in ours.items() if key not in listed or listed[key].stamp != each.stamp]

    def keep(self, sightings: Iterable[Sighting]) -> None:
        updates = [Update(each.figures(), each.stamp) for each in self.lacking(sightings)]
        if not updates:
            return
        try:
            self.file.put(updates, merged)
        except HistoryFault as fault:
            self.fault = str(fault)

    def _is_ours(self, transcript: str) -> bool:
        """Return False for a transcript that was named by its path, and lies outside this config folder."""
        projects = os.path.dirname(os.path.dirname(transcript))
        if projects not in self._are_ours:
            self._are_ours[projects] = os.path.realpath(projects) == self._projects
        return self._are_ours[projects]


def stamp_of(files: int, environment: Environment, live_statuses: list[str] | None = None) -> int:
    """Return a number that changes with all that a session's figures are made from, our own code included."""
    return crc32(ascii((files, environment, live_statuses)).encode(), code_stamp())


def _kept_session(session: Session, owners: dict[str, str]) -> KeptSession:
    """`owners` maps each transcript to the agent that its name or its team gives it to."""
    files: dict[str, set[str]] = defaultdict(set)
    for path, owner in owners.items():
        files[owner].add(path)
    for agent in session.agents.values():
        if agent.work.trail.path in owners:  # Early releases wrote subagents into the main transcript.
            files[agent.id].add(agent.work.trail.path)
    return KeptSession(
        id=storable(session.id),
        place=storable(os.path.basename(os.path.dirname(session.path))),
        has_main=session.path in owners,
        cwd=session.cwd and storable(session.cwd),
        opened=session.opened,
        last_at=session.last_at,
        forked=session.forked,
        skipped=session.skipped,
        teammates=tuple([storable(session_id(path)) for path in session.panes]),
        agents=tuple([_kept_agent(agent, files[agent.id]) for agent in session.agents.values()]),
    )


def _kept_agent(agent: Agent, files: set[str]) -> KeptAgent:
    requests = agent.work.requests
    # A file that cannot be read, or that has been emptied, outranks nothing.
    checksums = frozenset(map(_file_checksum, files)) if agent.work.last_at or requests else frozenset()
    return KeptAgent(
        id=storable(agent.id),
        parent=agent.parent and storable(agent.parent),
        depth=agent.depth,
        kind=agent.kind,
        type=agent.type,
        status=agent.status.value,
        started=agent.started,
        ended=agent.ended,
        ran=agent.ran,
        result_size=sum([ref.size for ref in agent.result]),
        lower_bound=agent.own.lower_bound,
        files=checksums,
        is_gone=False,
        responses=tuple(map(_kept_response, requests)),
    )


def _file_checksum(path: str) -> int:
    """Go by the end of the path, which stays the same whatever name the config folder is reached by."""
    return crc32(storable("/".join(path.rsplit(os.sep, 2)[1:])).encode())


def _kept_response(request: Request) -> KeptResponse:
    tokens = request.tokens
    return KeptResponse(
        id=request.id,
        model=request.model,
        at=request.at,
        asked=request.asked,
        input=tokens.input,
        output=tokens.output,
        cache_read=tokens.cache_read,
        cache_write_5m=tokens.cache_write_5m,
        cache_write_1h=tokens.cache_write_1h,
        context=request.context,
        role=request.role,
        lower_bound=request.lower_bound,
        fast=request.fast,
        us_only=request.us_only,
        searches=request.searches,
        echo=request.echo,
        route=request.route,
    )
