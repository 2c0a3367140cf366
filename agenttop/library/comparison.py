"""Two sessions, compared: what the command and the screen both start from."""

from __future__ import annotations

from agenttop.insight.diff import Diff, compare
from agenttop.insight.profile.profiler import Profiler
from agenttop.library.bodies import GAUGES, read_body
from agenttop.library.sessions import Library
from agenttop.library.wording import Wording
from agenttop.model.session import Session


def comparison(library: Library, a: Session, b: Session) -> Diff:
    profiler = Profiler(library.prices, GAUGES)
    return compare(Wording().of(a), Wording().of(b), profiler, read_body, library.world.clock())
