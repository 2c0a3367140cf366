"""Finds and opens sessions. What it returns holds no text from the transcripts: `TextResolver` adds that."""

from __future__ import annotations

import os
from collections.abc import Iterator, Set
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agenttop.claude.layout import agent_of, is_transcript, projects_folder, session_id
from agenttop.control.state.holds import held_in
from agenttop.model.agent import Agent, Status
from agenttop.model.session import Session
from agenttop.sessions.branches import counted_once
from agenttop.sessions.locator import NoSuchSession, SessionPaths
from agenttop.sessions.paused import with_holds
from agenttop.sessions.project import Project
from agenttop.sessions.reader import Progress, SessionReader
from agenttop.sessions.resources import SharedResources
from agenttop.sessions.workers import run_in_background
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.claude.transcripts.evidence import Verdict

_LIKELY_LEADS = 8  # A teammate's lead is among the sessions that wrote last.


class SessionRepository(SharedResources):
    """The way in to sessions, for commands, hooks and screens alike."""

    _forked_reader: SessionReader | None = None

    def project(self, world: World | None = None) -> Project:
        return Project(world or self.world, self.header_cache)

    def find(self, name: str | None) -> str:
        """Return the named session's transcript, or that of the project's newest. Raises NoSuchSession."""
        if name:
            return self.locator.find(name)
        if newest := self.project().newest():
            return newest
        raise NoSuchSession(f"no session of {self.world.root} in {projects_folder(self.world.claude_dir)}")

    def world_of(self, transcript: str, project: World | None = None) -> World:
        """Return the world of the folder that the session was started in, which decides its types and settings.

        If the `project` that it belongs to was moved or mounted, it goes by the folder that it has here.
        """
        cwd = self._starting_folder(transcript)
        if not os.path.isabs(cwd) or "\0" in cwd:
            return project or self.world
        if project and not (os.path.isdir(cwd) and Path(cwd).is_relative_to(project.root)):
            return project
        return replace(self.world, folder=Path(cwd))

    def reader(self, transcript: str) -> SessionReader:
        """Return a reader that starts from whatever the store has of this session."""
        return SessionReader(self, transcript, self.store.get("session", transcript))

    def open(self, transcript: str, progress: Progress | None = None) -> Session:
        """Return the session as it stands now, with what other sessions mean for it."""
        reader = self.reader(transcript)
        now = self.world.clock()
        session = self._read_and_save(reader, now, progress)
        if continuations := self.continuations_of(session):
            session = reader.snapshot(session.liveness, now, continuations)
        session = self.without_inherited(session, self.family_of(transcript))
        self.header_cache.save()
        return self.with_holds(session, now)

    def with_holds(self, session: Session, now: float) -> Session:
        """Return the session with the agents paused that are held now."""
        if not session.liveness.live:
            return session
        return with_holds(session, held_in(self.world.state, session.id, now))

    def open_with_its_team(self, transcript: str) -> Session:
        """Open the session, or its lead's if it is a teammate in a pane of its own."""
        for path in self._likely_leads(transcript):
            lead = self.open(path)
            if transcript in lead.panes:
                return lead
        return self.open(transcript)

    def family_of(self, transcript: str) -> list[Session]:
        """Return the other sessions that open with the same message, as a branch and its origin do."""
        first_message = self.header_cache.of(transcript).uuid
        if not first_message:
            return []
        neighbours = self.locator.neighbours(transcript)
        return [self._open_alone(path) for path in neighbours if self.header_cache.of(path).uuid == first_message]

    def without_inherited(self, session: Session, family: list[Session]) -> Session:
        """Return the session without the responses that it copied from its family."""
        if not family:
            return session
        return counted_once([session, *family], self.prices.of)[0]

    def continuations_of(self, session: Session, candidates: SessionPaths | None = None) -> dict[str, Verdict]:
        """Return how the agents that seem lost here, or left no file, stand in the session in which they last wrote.

        An agent goes on in a later session after `/clear`. Pass `candidates` if the sessions are already listed.
        """
        unfinished = {agent.id: agent for agent in session.agents.values() if _may_be_elsewhere(agent)}
        if not unfinished:
            return {}
        continuations = {}
        for agent in sorted(self._agents_elsewhere(session, unfinished.keys(), candidates), key=_last_wrote):
            if _last_wrote(agent) >= _last_wrote(unfinished[agent.id]):
                continuations[agent.id] = _verdict_of(agent)
        return continuations

    def _agents_elsewhere(self, session: Session, ids: Set[str], candidates: SessionPaths | None) -> Iterator[Agent]:
        """Yield these agents as each other session that has a file of theirs shows them."""
        folders = self.locator.related_folders(session.path)
        if candidates is None:
            candidates = self.locator.sessions(folders=folders)
        for path, files in candidates.items():
            if os.path.dirname(path) not in folders or session_id(path) == session.id:
                continue
            if ids_there := ids & set(map(agent_of, files)):
                agents = self._open_alone(path).agents
                yield from (agents[agent_id] for agent_id in ids_there if agent_id in agents)

    def _starting_folder(self, transcript: str) -> str:
        """Return the session's first `cwd`. If the main transcript has none, an agent's transcript may."""
        if cwd := self.header_cache.of(transcript).cwd:
            return cwd
        for path in filter(is_transcript, self.locator.files_of(transcript)):
            if cwd := self.header_cache.of(path).cwd:
                return cwd
        return ""

    def _likely_leads(self, transcript: str) -> list[str]:
        own = self.header_cache.of(transcript)
        if not own.teammate:
            return []
        earlier = []
        for path in self.locator.neighbours(transcript):
            header = self.header_cache.of(path)
            if not header.teammate and header.at <= own.at:
                earlier.append(path)
        earlier.sort(key=self.header_cache.last_at, reverse=True)
        return earlier[:_LIKELY_LEADS]

    def _open_alone(self, transcript: str) -> Session:
        return self._read_and_save(self.reader(transcript), self.world.clock(), None)

    def _read_and_save(self, reader: SessionReader, now: float, progress: Progress | None) -> Session:
        """Return the session as its own files show it. Nothing is read or saved if the stored copies are current."""
        reader.scan()
        reader.read_all(progress)
        session = reader.snapshot(reader.liveness(now), now)
        is_unkept = self.history is not None and self.history.lacking(reader.sightings())
        if (reader.has_unsaved_snapshot or is_unkept) and run_in_background(reader.save, reader.files.size):
            # To free the reader would copy every page that it shares with the fork, which takes a twentieth of `tree`.
            self._forked_reader = reader
        return session


def _may_be_elsewhere(agent: Agent) -> bool:
    left_no_file = agent.ended is None and agent.work.last_at is None
    is_unfinished = agent.status is Status.LOST or left_no_file
    return is_unfinished and agent.ran and agent.depth > 0


def _last_wrote(agent: Agent) -> float:
    return agent.work.last_at or 0.0


def _verdict_of(agent: Agent) -> Verdict:
    from agenttop.claude.transcripts.evidence import Verdict  # A current cached session needs no status rules.

    return Verdict(
        status=agent.status,
        at=agent.ended or _last_wrote(agent),
        reason=agent.reason,
        why=agent.why,
        doing=agent.doing,
        result=agent.result,
    )
