"""Two sessions, compared: what the command and the screen both start from."""

from __future__ import annotations

from agenttop.insight.diff import RunComparison, compare
from agenttop.insight.profile.profiler import Profiler
from agenttop.library.bodies import GAUGES, read_body
from agenttop.library.sessions import SessionRepository
from agenttop.library.wording import TextResolver
from agenttop.model.session import Session


def compare_sessions(repository: SessionRepository, a: Session, b: Session) -> RunComparison:
    profiler = Profiler(repository.prices, GAUGES)
    return compare(TextResolver().of(a), TextResolver().of(b), profiler, read_body, repository.world.clock())
