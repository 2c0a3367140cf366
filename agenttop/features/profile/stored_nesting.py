"""This module keeps the answer to "did nesting pay?" in the store, since it takes a replay of the whole subtree."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

from agenttop.claude.context_window import chosen_window
from agenttop.cost.prices import Prices
from agenttop.features.profile.stamps import decode_if_current, stamp_of, stamped
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.types import Catalog
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.workers import is_long_work, run_aside
from agenttop.text.lines import line
from agenttop.text.styled import Piece, Text


@contextmanager
def nesting_of(
    repository: SessionRepository, session: Session, host: Agent, catalog: Catalog
) -> Iterator[Callable[[], Text]]:
    """Give a function that returns the host's `nesting_line`. One that is not stored is worked out meanwhile."""
    if not host.children:
        yield line
        return
    agents = list(session.subtree(host))
    spawns = [(agent.kind, agent.ran, agent.call_id, agent.background) for agent in agents]
    stamp = stamp_of(agents, spawns, host.work.environment, chosen_window(host, catalog), repository.price_stamp)
    if stored := decode_if_current(repository.store.get("nesting", session.path), stamp, list[Piece]):
        yield lambda: line(*stored)
        return
    work_out = partial(_work_out, session, host, repository.prices, catalog)
    with run_aside(work_out, list[Piece], is_long_work(agents)) as wait:
        pieces = cache(wait)
        yield lambda: line(*pieces())
        repository.store.put(stamped("nesting", session.path, stamp, pieces()))


def _work_out(session: Session, host: Agent, prices: Prices, catalog: Catalog) -> list[Piece]:
    from agenttop.features.profile.nesting import nesting_line, nesting_profiler  # A stored line needs no replay.

    return list(nesting_line(session, host, nesting_profiler(prices), catalog).pieces)
