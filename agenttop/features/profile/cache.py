"""Profiles and advice, from the store while what they were worked out from is the same."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import TypeVar
from zlib import crc32

from msgspec import Raw, msgpack

from agenttop.features.profile.advice import Advice, Forecaster
from agenttop.features.profile.groups import Placed
from agenttop.features.profile.profiler import Profiler
from agenttop.model.profile import Sample
from agenttop.model.session import Session
from agenttop.model.types import Catalog
from agenttop.sessions.all_sessions import other_sessions
from agenttop.sessions.bodies import GAUGES
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.store import Blob, Kind, is_text
from agenttop.world import World

Value = TypeVar("Value")


class ProfileCache:
    def __init__(self, repository: SessionRepository, since: float = 0.0) -> None:
        self.profiler = Profiler(repository.prices, GAUGES, since)
        self._repository, self._unsaved = repository, list[Blob]()

    def samples(self, sessions: Sequence[Session]) -> list[Placed]:
        kept = self._repository.store.get_many("samples", (each.path for each in sessions))
        found: list[Placed] = []
        for session in sessions:
            make = partial(self.profiler.of, session)
            samples = self._kept(
                "samples", session.path, kept.get(session.path), self._stamp([session]), list[Sample], make
            )
            found += [(session, sample) for sample in samples]
        self._save()
        return found

    def advice(self, sessions: Sequence[Session], cost: float, world: World, catalog: Catalog) -> Advice:
        """For sessions of that world's project."""
        if not sessions:
            return Advice()
        others = cache(lambda: list(other_sessions(self._repository, world, {each.path for each in sessions})))
        names = {agent.type for session in sessions for agent in session.subagents}
        has_files = any(found.path for name in names if name and (found := catalog.find(name)))
        around = sorted((each.path, each.last_at or 0) for each in others()) if has_files else ()
        stamp = crc32(ascii((catalog.types, catalog.settings, around)).encode(), self._stamp(sessions))
        path, make = sessions[0].path, lambda: Forecaster(sessions, catalog, self.profiler).advice(cost, others)
        advice = self._kept("advice", path, self._repository.store.get("advice", path), stamp, Advice, make)
        self._save()
        return advice

    def _stamp(self, sessions: Iterable[Session]) -> int:
        agents = [agent for session in sessions for agent in session.agents.values()]
        since = self.profiler.since
        is_cut = since and any(request.at < since for agent in agents for request in agent.work.requests)
        figures = [
            (a.id, a.parent, a.type, a.ended, a.status, a.own, a.work.trail.count, a.work.last_at) for a in agents
        ]
        try:
            return crc32(msgpack.encode((figures, since if is_cut else 0, self._repository.price_stamp)))
        except UnicodeError:  # An id from a file's name that is no text. Nothing of it can be kept either.
            return 0

    def _kept(
        self, kind: Kind, path: str, data: bytes | None, stamp: int, form: type[Value], make: Callable[[], Value]
    ) -> Value:
        if data and (found := msgpack.decode(data, type=tuple[int, Raw]))[0] == stamp:
            return msgpack.decode(found[1], type=form)
        value = make()
        if is_text(path):
            with suppress(UnicodeError):
                self._unsaved.append(Blob(kind=kind, key=path, data=msgpack.encode((stamp, value))))
        return value

    def _save(self) -> None:
        self._repository.store.put(self._unsaved)
        self._unsaved = []
