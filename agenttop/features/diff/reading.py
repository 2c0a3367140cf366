"""This module reads two sessions and compares them, for both the command and the screen."""

from __future__ import annotations

from agenttop.features.diff.comparison import RunComparison, compare
from agenttop.features.profile.profiler import Profiler
from agenttop.model.session import Session
from agenttop.sessions.bodies import PROFILE_LOOKUPS, read_body
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver


def compare_sessions(repository: SessionRepository, a: Session, b: Session) -> RunComparison:
    profiler = Profiler(repository.prices, PROFILE_LOOKUPS)
    return compare(TextResolver().of(a), TextResolver().of(b), profiler, read_body, repository.world.clock())
