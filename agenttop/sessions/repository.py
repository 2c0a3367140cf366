"""Finds and opens sessions. What it gives holds no text: `Wording` adds that."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agenttop.claude.layout import agent_of, is_transcript, projects_folder, session_id
from agenttop.model.agent import Agent, Status
from agenttop.model.session import Session
from agenttop.sessions.branches import counted_once
from agenttop.sessions.locator import NoSuchSession, SessionPaths
from agenttop.sessions.project import Project
from agenttop.sessions.reader import Progress, SessionReader
from agenttop.sessions.resources import SharedResources
from agenttop.sessions.workers import run_in_background
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.claude.transcripts.evidence import Verdict

_LIKELY_LEADS = 8  # A lead is among the sessions that wrote last.


class SessionRepository(SharedResources):
    def project(self, world: World | None = None) -> Project:
        return Project(world or self.world, self.header_cache)

    def find(self, name: str | None) -> str:
        """The named session's transcript, or that of the project's newest. Raises NoSuchSession."""
        if found := self.locator.find(name) if name else self.project().newest():
            return found
        raise NoSuchSession(f"no session of {self.world.root} in {projects_folder(self.world.claude_dir)}")

    def world_of(self, transcript: str, project: World | None = None) -> World:
        """With the folder that the session was started in, which decides its types and settings.

        If the `project` that it belongs to was moved or mounted, it goes by the folder that it has here.
        """
        cwd = self.header_cache.of(transcript).cwd
        if not cwd:
            agents = (path for path in self.locator.files_of(transcript) if is_transcript(path))
            cwd = next(filter(None, (self.header_cache.of(path).cwd for path in agents)), "")
        if not os.path.isabs(cwd) or "\0" in cwd:
            return project or self.world
        if project and not (os.path.isdir(cwd) and Path(cwd).is_relative_to(project.root)):
            return project
        return replace(self.world, folder=Path(cwd))

    def reader(self, transcript: str) -> SessionReader:
        return SessionReader(self, transcript, self.store.get("figures", transcript))

    def open(self, transcript: str, progress: Progress | None = None) -> Session:
        reader, now = self.reader(transcript), self.world.clock()
        session = self._as_its_files_say(reader, now, progress)
        if continuations := self.continuations_of(session):
            session = reader.snapshot(session.liveness, now, continuations)
        session = self.without_inherited(session, self.family_of(transcript))
        self.header_cache.save()
        return session

    def open_with_its_team(self, transcript: str) -> Session:
        """For a teammate in a pane of its own, the session of its lead."""
        head = self.header_cache.of(transcript)
        others = self.locator.mains_near(transcript) if head.teammate else []
        earlier = [path for path in others if not (its := self.header_cache.of(path)).teammate and its.at <= head.at]
        leads = map(self.open, sorted(earlier, key=self.header_cache.last_at, reverse=True)[:_LIKELY_LEADS])
        return next((lead for lead in leads if transcript in lead.panes), None) or self.open(transcript)

    def family_of(self, transcript: str) -> list[Session]:
        """The other sessions that open with the same message, as a branch and its origin do."""
        first = self.header_cache.of(transcript).uuid
        near = self.locator.mains_near(transcript) if first else ()
        return [self._alone(path) for path in near if self.header_cache.of(path).uuid == first]

    def without_inherited(self, session: Session, family: list[Session]) -> Session:
        return counted_once([session, *family], self.prices.of)[0] if family else session

    def continuations_of(self, session: Session, near: SessionPaths | None = None) -> dict[str, Verdict]:
        """How the agents that seem lost here, or left no file, stand in the session in which they last wrote."""
        if not (wanted := {agent.id: agent for agent in session.agents.values() if _may_be_elsewhere(agent)}):
            return {}
        from agenttop.claude.transcripts.evidence import Verdict

        folders = self.locator.folders_near(session.path)
        near = self.locator.sessions(folders=folders) if near is None else near
        found: list[Agent] = []
        for path, files in near.items():
            is_other = os.path.dirname(path) in folders and session_id(path) != session.id
            if is_other and (held := wanted.keys() & map(agent_of, files)):
                found += filter(None, map(self._alone(path).agents.get, held))
        return {
            each.id: Verdict(
                status=each.status,
                at=each.ended or each.work.last_at or 0.0,
                reason=each.reason,
                why=each.why,
                doing=each.doing,
                result=each.result,
            )
            for each in sorted(found, key=_last_wrote)
            if _last_wrote(each) >= _last_wrote(wanted[each.id])
        }

    def _alone(self, transcript: str) -> Session:
        return self._as_its_files_say(self.reader(transcript), self.world.clock(), None)

    def _as_its_files_say(self, reader: SessionReader, now: float, progress: Progress | None) -> Session:
        reader.scan()
        reader.read_all(progress)
        session = reader.snapshot(reader.liveness(now), now)
        if reader.has_news:
            run_in_background(reader.save, reader.files.size)
        return session


def _may_be_elsewhere(agent: Agent) -> bool:
    is_unfinished = agent.status is Status.LOST or (agent.ended is None and agent.work.last_at is None)
    return is_unfinished and agent.ran and agent.depth > 0


def _last_wrote(agent: Agent) -> float:
    return agent.work.last_at or 0.0
