"""This module keeps profiles and advice in the store, each under a stamp."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from zlib import crc32

from agenttop.features.profile.advice import Advice, Advisor
from agenttop.features.profile.groups import SessionSample
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.stamps import decode_if_current, stamp_of, stamped
from agenttop.model.profile import Sample
from agenttop.model.session import Session
from agenttop.model.types import Catalog
from agenttop.sessions.all_sessions import other_sessions
from agenttop.sessions.bodies import PROFILE_LOOKUPS
from agenttop.sessions.bulk_entries import load_entries
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.store import Blob
from agenttop.world import World


class ProfileCache:
    """This returns samples and advice from the store, and works out and stores those that are not current."""

    def __init__(self, repository: SessionRepository, since: float = 0.0) -> None:
        self.profiler = Profiler(repository.prices, PROFILE_LOOKUPS, since)
        self._repository = repository
        self._unsaved: list[Blob] = []
        self._samples: dict[str, list[SessionSample]] = {}  # By path. A cache serves one reading of each session.

    def samples(self, sessions: Sequence[Session]) -> list[SessionSample]:
        self._load_samples([session for session in sessions if session.path not in self._samples])
        return [placed for session in sessions for placed in self._samples[session.path]]

    def _load_samples(self, new: list[Session]) -> None:
        stored = self._repository.store.get_many("samples", (session.path for session in new))
        stamps = {session.path: self._stamp([session]) for session in new}
        current = {path: decode_if_current(stored.get(path), stamp, list[Sample]) for path, stamp in stamps.items()}
        load_entries(session for session in new if current[session.path] is None)
        for session in new:
            samples = current[session.path]
            if samples is None:
                samples = self.profiler.of(session)
                self._unsaved += stamped("samples", session.path, stamps[session.path], samples)
            self._samples[session.path] = [(session, sample) for sample in samples]
        self._save()

    def advice(self, sessions: Sequence[Session], cost: float, world: World, catalog: Catalog) -> Advice:
        """Return the advice for these sessions, which must be of that world's project."""
        if not sessions:
            return Advice()

        @cache
        def others() -> list[Session]:
            return list(other_sessions(self._repository, world, {session.path for session in sessions}))

        # The other sessions bear only on the tools of types that are defined in files.
        other_ends = []
        if _ran_a_type_with_a_file(sessions, catalog):
            other_ends = sorted((session.path, session.last_at or 0) for session in others())
        stamp = crc32(ascii((catalog.types, catalog.settings, other_ends)).encode(), self._stamp(sessions))

        path = sessions[0].path
        advice = decode_if_current(self._repository.store.get("advice", path), stamp, Advice)
        if advice is None:
            load_entries(sessions)
            advice = Advisor(sessions, catalog, self.profiler).advice(
                cost, others, meanwhile=lambda: self.samples(sessions)
            )
            self._unsaved += stamped("advice", path, stamp, advice)
        self._save()
        return advice

    def _stamp(self, sessions: Iterable[Session]) -> int:
        agents = [agent for session in sessions for agent in session.agents.values()]
        since = self.profiler.since
        if since and not any(request.at < since for agent in agents for request in agent.work.requests):
            since = 0  # It leaves nothing out, so the profile of the whole will do.
        return stamp_of(agents, since or 0, self._repository.price_stamp)

    def _save(self) -> None:
        self._repository.store.put(self._unsaved)
        self._unsaved = []


def _ran_a_type_with_a_file(sessions: Sequence[Session], catalog: Catalog) -> bool:
    names = {agent.type for session in sessions for agent in session.subagents if agent.type}
    return any(definition and definition.path for definition in map(catalog.find, names))
