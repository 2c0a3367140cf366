"""Answers a question about spend from the history. The store remembers each batch's sums, so old years cost nothing."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import cached_property

from msgspec import msgpack

from agenttop.features.usage.grouping import PERIODS, UsageQuery
from agenttop.features.usage.totals import DETAIL, Totals, regrouped, sum_of, totals_of
from agenttop.model.session import Session
from agenttop.sessions.history.catching_up import catch_up
from agenttop.sessions.history.file import Batch
from agenttop.sessions.history.keeper import History
from agenttop.sessions.history.recall import Scope, everywhere, recall
from agenttop.sessions.reader import Progress
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.store import Blob

_MANY_SESSIONS = 200

_Sums = dict[int, tuple[int, Totals]]  # For a batch's number, this has its revision and its totals for all time.
_ProgressOf = Callable[[str], AbstractContextManager[Progress | None]]  # It is given the name of what is read.


def totals_from_history(
    repository: SessionRepository, history: History, question: UsageQuery, all_projects: bool, progress_of: _ProgressOf
) -> Totals:
    """Bring the history up to date, and add it up. This raises HistoryFault."""
    scope = everywhere if all_projects else repository.project().scope()
    with progress_of("sessions") as progress:
        just_read = catch_up(repository, history, scope, question.since, progress)
    adder = _Adder(repository, history, scope, just_read, question)
    batches = history.file.batches()
    batches = [each for each in batches if each.last_at >= question.since and each.first_at < question.until]
    parts = []
    with progress_of("the history") as progress:
        for batch in batches:
            parts.append(adder.totals_of(batch))
            if progress:
                progress(len(parts) / len(batches))
    adder.save()
    return sum_of(parts)


class _Adder:
    """It adds up batches. The store has their sums twice: as this question groups them, and in detail for any other."""

    def __init__(
        self,
        repository: SessionRepository,
        history: History,
        scope: Scope,
        just_read: Mapping[str, Session],
        question: UsageQuery,
    ) -> None:
        self._repository = repository
        self._file = history.file
        self._scope = scope
        self._just_read = just_read
        self._question = question
        self._in_detail = UsageQuery(DETAIL, zone=question.zone)
        self._key = str(repository.world.claude_dir)
        self._sums_name = _name_of_sums(repository, question, scope is everywhere)
        stored = repository.store.get("usage", self._key, self._sums_name)
        self._sums = msgpack.decode(stored, type=_Sums) if stored else {}
        self._has_new_sums = False
        self._new_details: list[Blob] = []

    def totals_of(self, batch: Batch) -> Totals:
        question = self._question
        if batch.first_at < question.since or batch.last_at >= question.until:
            return self._add_up(batch, question)
        revision, totals = self._sums.get(batch.number, (None, None))
        if totals is None or revision != batch.revision:
            totals = self._for_all_time(batch)
            self._sums[batch.number] = (batch.revision, totals)
            self._has_new_sums = True
        return totals

    def save(self) -> None:
        if self._has_new_sums:
            sums = Blob(kind="usage", key=self._key, part=self._sums_name, data=msgpack.encode(self._sums))
            self._repository.store.put([sums, *self._new_details])

    def _for_all_time(self, batch: Batch) -> Totals:
        by = self._question.by
        # A first reading is slow enough as it is, so it leaves the detail to a later question.
        if "session" in by or len(self._just_read) > _MANY_SESSIONS:
            return self._add_up(batch, UsageQuery(by, zone=self._question.zone))
        name = f"{self._details_name} {batch.number}"
        if stored := self._repository.store.get("usage", self._key, name):
            revision, detailed = msgpack.decode(stored, type=tuple[int, Totals])
            if revision == batch.revision:
                return regrouped(detailed, by)
        detailed = self._add_up(batch, self._in_detail)
        self._new_details.append(
            Blob(kind="usage", key=self._key, part=name, data=msgpack.encode((batch.revision, detailed)))
        )
        return regrouped(detailed, by)

    @cached_property
    def _details_name(self) -> str:
        return _name_of_sums(self._repository, self._in_detail, self._scope is everywhere)

    def _add_up(self, batch: Batch, question: UsageQuery) -> Totals:
        numbers = self._file.in_batch(batch, question.since, question.until, self._scope)
        return totals_of(recall(self._repository, self._file, numbers, self._scope, self._just_read), question)


def _name_of_sums(repository: SessionRepository, question: UsageQuery, all_projects: bool) -> str:
    """Name all that a batch's sums depend on, besides its sessions."""
    facts: list[object] = [question.by, repository.price_stamp]
    if not all_projects:
        world = repository.world
        facts += [world.root, world.folder, os.path.exists(world.root / ".git")]
    if any(by in PERIODS for by in question.by):
        # Two zones can have the same abbreviations, and yet change their clocks on different days.
        local_zone = (time.tzname, time.timezone, os.environ.get("TZ"), os.path.realpath("/etc/localtime"))
        facts.append(question.zone or local_zone)
    return ascii(facts)
