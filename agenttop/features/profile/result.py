"""This is what `agenttop profile` has found, before it is printed in any form."""

from __future__ import annotations

from agenttop.control.state.limits import Use
from agenttop.features.profile.advice import Advice
from agenttop.features.profile.changes import Change
from agenttop.features.profile.groups import Grouping, SessionSample
from agenttop.features.profile.what_if import WhatIfResult
from agenttop.model.agent import Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.usage import Spend


class ProfileResult(Record, frozen=True, kw_only=True):
    """A result has the samples, and either advice or the forecast for `--what-if`."""

    sessions: list[Session]
    is_many: bool  # No one session was asked for, though only one may have been found.
    root: Agent | None  # The agent whose subtree was asked for.
    samples: list[SessionSample]
    whole: Spend  # This counts what lies outside the root's subtree too.
    since: float
    by: Grouping
    advice: Advice
    is_for_project: bool  # Advice is for this project's sessions, or for all if it has none.
    undefined_types: list[str]  # These ran in this project's sessions, and their definitions were not found.
    changes: tuple[Change, ...]
    forecast: WhatIfResult | None
    weight: float | None = None  # The points of the five-hour limit that a dollar takes.
    window: Use | None = None  # The five-hour window, if that is what was asked about.

    @property
    def spend(self) -> Spend:
        """The spend of the root's subtree, or else of everything."""
        return self.root.subtree if self.root else self.whole
