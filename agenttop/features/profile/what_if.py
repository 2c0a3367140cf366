"""This module answers "what if?" about some sessions, for `--what-if` and for the searches behind advice."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from agenttop.features.profile.change_scope import ChangeScope, Variants
from agenttop.features.profile.changes import CannotForecast, Change
from agenttop.features.profile.compact_sooner import Windows, compactions_note
from agenttop.features.profile.moved_work import MovedWork
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.replay import CacheReplay
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.types import Catalog


class WhatIfResult(Record, frozen=True, kw_only=True):
    """A forecast is what some changes would add to the cost, with what it assumes."""

    added_dollars: float
    notes: list[str]
    compactions: int = 0  # How many times the agents would compact at a window that was given.
    fits: bool = True  # Any work that moves to a parent fits in its window.


class WhatIf:
    """This forecasts changes to the same sessions, which it prepares for replay when it is first asked."""

    def __init__(self, sessions: Sequence[Session], catalog: Catalog, profiler: Profiler) -> None:
        self._sessions = sessions
        self._profiler = profiler
        self._scope = ChangeScope(sessions, catalog, profiler.prices)
        self._windows = Windows(sessions, profiler)
        self.moved_work = MovedWork(sessions, catalog, profiler, self._scope)
        self._savings: dict[tuple[Change, ...], float] = {}

    @cached_property
    def _replay(self) -> CacheReplay:
        return CacheReplay(self._sessions, self._profiler)

    def prepare(self) -> None:
        """Do now the work that all forecasts share, so that processes which are forked later do not each repeat it."""
        _ = self._replay

    def forecast(self, changes: Sequence[Change], reads_again: bool = False) -> WhatIfResult:
        """Forecast the changes, all made together, or raise CannotForecast.

        `reads_again` allows for the files that an agent reads once more after a compaction, and for a long answer
        from a subagent that reads for it.
        """
        variants = self._scope.variants(changes)
        unrecorded = self._replay.unrecorded(variants)
        if unrecorded:
            self._scope.note(
                f"Tools and CLAUDE.md stay as they were in {len(unrecorded)} of the runs, whose set-up is not recorded."
            )
        fits = self.moved_work.add_courses(changes, variants, long_answers=reads_again)
        compactions = self._windows.apply(variants, reads_again)
        if any(variant.window for variant in variants.values()):
            self._scope.note(compactions_note(compactions))
        return WhatIfResult(
            added_dollars=self._replay.difference(variants), notes=self._scope.notes, compactions=compactions, fits=fits
        )

    def saves(self, changes: tuple[Change, ...]) -> float:
        """Return the dollars that the changes would save, or 0 if they have no forecast or would not fit."""
        if changes not in self._savings:
            try:
                forecast = self.forecast(changes)
                self._savings[changes] = -forecast.added_dollars if forecast.fits else 0.0
            except CannotForecast:
                self._savings[changes] = 0.0
        return self._savings[changes]

    def added_by(self, variants: Variants) -> float:
        """Return the dollars that variants which no `Change` describes would add, or raise CannotForecast."""
        return self._replay.difference(variants)

    def model_meant_by(self, name: str) -> str:
        return self._scope.aliases.meaning_of(name).model
