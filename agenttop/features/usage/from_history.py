"""Answers a question about spend from the history. The store remembers each batch's sums, so old years cost nothing."""

from __future__ import annotations

import os
import time

from msgspec import msgpack

from agenttop.features.usage.grouping import PERIODS, Question
from agenttop.features.usage.totals import Totals, sum_of, totals_of
from agenttop.sessions.history.catching_up import catch_up
from agenttop.sessions.history.file import Batch
from agenttop.sessions.history.keeper import History
from agenttop.sessions.history.recall import everywhere, recall
from agenttop.sessions.reader import Progress
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.store import Blob

_Sums = dict[int, tuple[int, Totals]]  # For a batch's number, this has its revision and its totals for all time.


def totals_from_history(
    repository: SessionRepository, history: History, question: Question, all_projects: bool, progress: Progress | None
) -> Totals:
    """Bring the history up to date, and add it up. This raises HistoryFault."""
    scope = everywhere if all_projects else repository.project().scope()
    just_read = catch_up(repository, history, scope, question.since, progress)

    def add_up(batch: Batch, asked: Question) -> Totals:
        numbers = history.file.in_batch(batch, asked.since, asked.until, scope)
        return totals_of(recall(repository, history.file, numbers, scope, just_read), asked)

    key = str(repository.world.claude_dir)
    part = _name_of_sums(repository, question, all_projects)
    stored = repository.store.get("usage", key, part)
    sums = msgpack.decode(stored, type=_Sums) if stored else {}
    has_new_sums = False
    parts = []
    for batch in history.file.batches():
        if batch.last_at < question.since or batch.first_at >= question.until:
            continue
        if batch.first_at < question.since or batch.last_at >= question.until:
            parts.append(add_up(batch, question))
            continue
        if batch.number not in sums or sums[batch.number][0] != batch.revision:
            sums[batch.number] = (batch.revision, add_up(batch, Question(question.by, zone=question.zone)))
            has_new_sums = True
        _, totals = sums[batch.number]
        parts.append(totals)
    if has_new_sums:
        repository.store.put([Blob(kind="usage", key=key, part=part, data=msgpack.encode(sums))])
    return sum_of(parts)


def _name_of_sums(repository: SessionRepository, question: Question, all_projects: bool) -> str:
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
