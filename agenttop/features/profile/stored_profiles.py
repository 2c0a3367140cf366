"""This module keeps profiles and advice in the store.

Each is stored with a stamp, which is a checksum of what it was worked out from. It is used while the stamp is the same.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import TypeVar
from zlib import crc32

from msgspec import Raw, msgpack

from agenttop.features.profile.advice import Advice, Advisor
from agenttop.features.profile.groups import SessionSample
from agenttop.features.profile.profiler import Profiler
from agenttop.model.agent import Agent
from agenttop.model.profile import Sample
from agenttop.model.session import Session
from agenttop.model.types import Catalog
from agenttop.sessions.all_sessions import other_sessions
from agenttop.sessions.bodies import PROFILE_LOOKUPS
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.store import Blob, Kind, is_text
from agenttop.world import World

Value = TypeVar("Value")


class ProfileCache:
    """This returns samples and advice from the store, and works out and stores those that are not current."""

    def __init__(self, repository: SessionRepository, since: float = 0.0) -> None:
        self.profiler = Profiler(repository.prices, PROFILE_LOOKUPS, since)
        self._repository = repository
        self._unsaved: list[Blob] = []

    def samples(self, sessions: Sequence[Session]) -> list[SessionSample]:
        stored = self._repository.store.get_many("samples", (session.path for session in sessions))
        placed: list[SessionSample] = []
        for session in sessions:
            stamp = self._stamp([session])
            samples = _decode_if_current(stored.get(session.path), stamp, list[Sample])
            if samples is None:
                samples = self.profiler.of(session)
                self._save_later("samples", session.path, stamp, samples)
            placed += [(session, sample) for sample in samples]
        self._save()
        return placed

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
        advice = _decode_if_current(self._repository.store.get("advice", path), stamp, Advice)
        if advice is None:
            advice = Advisor(sessions, catalog, self.profiler).advice(cost, others)
            self._save_later("advice", path, stamp, advice)
        self._save()
        return advice

    def _stamp(self, sessions: Iterable[Session]) -> int:
        agents = [agent for session in sessions for agent in session.agents.values()]
        since = self.profiler.since
        if since and not any(request.at < since for agent in agents for request in agent.work.requests):
            since = 0  # It leaves nothing out, so the profile of the whole will do.
        try:
            return crc32(msgpack.encode((list(map(_figures, agents)), since or 0, self._repository.price_stamp)))
        except UnicodeError:  # An id came from a file's name that is no text. Nothing of it can be stored either.
            return 0

    def _save_later(self, kind: Kind, path: str, stamp: int, value: object) -> None:
        if is_text(path):
            with suppress(UnicodeError):
                self._unsaved.append(Blob(kind=kind, key=path, data=msgpack.encode((stamp, value))))

    def _save(self) -> None:
        self._repository.store.put(self._unsaved)
        self._unsaved = []


def _decode_if_current(data: bytes | None, stamp: int, form: type[Value]) -> Value | None:
    if not data:
        return None
    stored_stamp, encoded = msgpack.decode(data, type=tuple[int, Raw])
    if stored_stamp != stamp:
        return None
    return msgpack.decode(encoded, type=form)


def _figures(agent: Agent) -> tuple[object, ...]:
    """Return values of which one changes whenever the agent's profile does."""
    work = agent.work
    return agent.id, agent.parent, agent.type, agent.ended, agent.status, agent.own, work.trail.count, work.last_at


def _ran_a_type_with_a_file(sessions: Sequence[Session], catalog: Catalog) -> bool:
    names = {agent.type for session in sessions for agent in session.subagents if agent.type}
    return any(definition and definition.path for definition in map(catalog.find, names))
