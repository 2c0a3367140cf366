"""Makes boards from sessions. What it works out for a session is kept while that session stays the same."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.claude.liveness import Registration
from agenttop.control.state.limits import WINDOWS, Use, latest_uses
from agenttop.features.board.deleted_spend import DeletedSpending
from agenttop.features.board.events import Standing, events_of
from agenttop.features.board.session_summary import need_for_attention, process_of, summarise_session
from agenttop.features.findings.warning_cache import WarningCache
from agenttop.features.limits.events import limit_events
from agenttop.features.limits.watcher import LimitWatcher
from agenttop.features.limits.weight import is_on_plan
from agenttop.features.usage.grouping import Key, usage_by
from agenttop.model.board import Board, LimitWindow, SessionSummary
from agenttop.model.event import Event
from agenttop.model.session import Session
from agenttop.model.tally import BURN_WINDOW_SECONDS, burn_rate
from agenttop.model.usage import Spend
from agenttop.sessions.bodies import read_excerpt
from agenttop.sessions.project_roots import project_names, root_finder
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.titles import with_title

_WEEK_SECONDS = 7 * 86_400


class _Spending(NamedTuple):
    """What one session has spent since some time."""

    since: float
    total: Spend
    by_type: dict[Key, Spend]


_NO_SPENDING = _Spending(since=0, total=Spend(), by_type={})


class _WindowUse(NamedTuple):
    """A window of the subscription's limits, with each session's share of it by path."""

    window: LimitWindow
    shares: dict[str, float]


class _SummarisedSession:
    """A session with its summary, and with what it has spent in each period that was asked about."""

    def __init__(
        self,
        session: Session,
        registrations: list[Registration] | None,
        summary: SessionSummary,
        process: Registration | None,
    ) -> None:
        self.session = session
        self.registrations = registrations
        self.summary = summary
        self.process = process
        self._started_at = min([agent.started or 0.0 for agent in session.agents.values()])
        self._by_period: dict[str, _Spending] = {}

    def spending(self, period: str, since: float) -> _Spending:
        """Return what was spent since the period began. Only a session that straddles that time is unpacked."""
        if (self.session.last_at or 0) < since:
            return _NO_SPENDING
        if self._started_at >= since:
            since = 0
        spending = self._by_period.get(period)
        if spending is None or spending.since != since:
            by_type = usage_by([self.session], "type", since, None)
            spending = _Spending(since, Spend.sum(by_type.values()), by_type)
            self._by_period[period] = spending
        return spending


class BoardBuilder:
    """Returns the same board until something that it is made from changes."""

    def __init__(self, repository: SessionRepository) -> None:
        self._repository = repository
        self._world = repository.world
        self._root_of = root_finder(repository.world)
        self._deleted = DeletedSpending(repository)
        self._warning_cache = WarningCache(repository)
        self._limits = LimitWatcher(repository.world)
        self._summarised: dict[str, _SummarisedSession] = {}
        self._inputs: object = None
        self._board = Board()

    def board(self, sessions: Sequence[Session], unread: int = 0, unread_until: float = math.inf) -> Board:
        """Return the board. Shares and warnings wait until no session is `unread`.

        The totals wait only for the last week's sessions. `unread_until` is when the newest unread one was written to.
        """
        world = self._world
        now = world.clock()
        uses = []
        is_billed_otherwise = bool(sessions) and not any(map(is_on_plan, sessions))
        if world.state and not is_billed_otherwise:
            uses = latest_uses(world.state, str(world.claude_dir), now)
        # A rate of spending changes with every second. All else that depends on the clock goes by the minute.
        is_spending = any(_may_have_burn_rate(session, now) for session in sessions)
        clock = now if is_spending else _whole_minute(now)
        sessions = [self._repository.with_holds(session, now) for session in sessions]
        has_totals = not unread or unread_until < now - _WEEK_SECONDS
        inputs = (unread, has_totals, uses, clock, self._repository.registry, sessions)
        if inputs != self._inputs:
            self._board = self._build(sessions, unread, has_totals, uses, now)
            self._inputs = inputs
        return self._board

    def _build(self, sessions: Sequence[Session], unread: int, has_totals: bool, uses: list[Use], now: float) -> Board:
        self._summarised = {session.path: self._summarise(session) for session in sessions}
        is_whole = not unread
        counted = list(self._summarised.values()) if is_whole else []
        window_uses = [_window_use(use, counted) for use in uses]
        rows = self._rows(window_uses, is_whole, now)
        rows.sort(key=lambda row: need_for_attention(row, now))
        windows = tuple(use.window for use in window_uses)
        events = self._events(rows, now) if is_whole else ()
        deleted = self._deleted.of(sessions, *self._period_starts(now)) if has_totals else ()
        history = self._repository.history
        return Board(
            rows=tuple(rows),
            deleted=deleted,
            history_fault=history.fault if history else "",
            has_totals=has_totals,
            events=events,
            windows=windows,
            unread=unread,
            is_whole=is_whole,
        )

    def _period_starts(self, now: float) -> tuple[float, float]:
        """Return when today began, and when the last seven days did."""
        local_now = datetime.fromtimestamp(now, self._world.zone)
        midnight = local_now.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
        return midnight, _whole_minute(now) - _WEEK_SECONDS

    def _rows(self, window_uses: list[_WindowUse], is_whole: bool, now: float) -> list[SessionSummary]:
        """Add to each summary what depends on the clock or on the other sessions."""
        midnight, week_ago = self._period_starts(now)
        names = project_names(self._root_of(summarised.session.cwd) for summarised in self._summarised.values())
        rows = []
        for path, summarised in self._summarised.items():
            session = summarised.session
            is_live = summarised.summary.live
            row = replace(
                summarised.summary,
                project=names[self._root_of(session.cwd)],
                today=summarised.spending("today", midnight).total,
                week=summarised.spending("week", week_ago).total,
                shares=tuple([use.shares.get(path, 0.0) for use in window_uses]),
                rate=burn_rate(session, now) if is_live else 0.0,
                warnings=self._warning_cache.of(session, now) if is_live and is_whole else (),
            )
            rows.append(row)
        return rows

    def _events(self, rows: list[SessionSummary], now: float) -> tuple[Event, ...]:
        budget = self._world.options.budget
        events: list[Event] = []
        for row in rows:
            summarised = self._summarised[row.path]
            events += events_of(Standing(summarised.session, row, summarised.process, row.warnings, budget, now))
        return (*events, *self._limit_events(now))

    def _limit_events(self, now: float) -> tuple[Event, ...]:
        """The limits are the account's, so their events go by the name of the session that wrote last."""
        on_plan = [summarised.session for summarised in self._summarised.values() if is_on_plan(summarised.session)]
        latest = max(on_plan, key=lambda session: session.last_at or 0, default=None)
        return limit_events(self._limits.outlook(latest, now), latest)

    def _summarise(self, session: Session) -> _SummarisedSession:
        registrations = self._repository.registry.get(session.id)
        earlier = self._summarised.get(session.path)
        if earlier and earlier.session is session and earlier.registrations == registrations:
            return earlier
        process = process_of(self._repository, session)
        summary = summarise_session(with_title(session), process, read_excerpt)
        return _SummarisedSession(session, registrations, summary, process)


def _whole_minute(time: float) -> float:
    return time // 60 * 60


def _may_have_burn_rate(session: Session, now: float) -> bool:
    return session.liveness.live and now - (session.last_at or 0) < 2 * BURN_WINDOW_SECONDS


def _window_use(use: Use, sessions: list[_SummarisedSession]) -> _WindowUse:
    """Share a window among sessions and types. List prices stand in for what the limit counts, which is unpublished."""
    window_seconds = dict(WINDOWS.values())[use.name]
    since = use.starts_at or use.read_at - window_seconds
    on_plan = [summarised for summarised in sessions if is_on_plan(summarised.session)]
    spent = {summarised.session.path: summarised.spending(use.name, since) for summarised in on_plan}
    total = sum([spending.total.priced for spending in spent.values()]) or 1.0
    types = _shares_by_type(spent.values(), total)
    window = LimitWindow(name=use.name, percent=use.percent, resets_at=use.resets_at, read_at=use.read_at, types=types)
    return _WindowUse(window, {path: spending.total.priced / total for path, spending in spent.items()})


def _shares_by_type(spent: Iterable[_Spending], total: float) -> tuple[tuple[str, float], ...]:
    """Return each agent type that has spent anything with its share, the largest first."""
    shares: dict[str, float] = defaultdict(float)
    for spending in spent:
        for name, spend in spending.by_type.items():
            shares[str(name)] += spend.priced / total
    largest_first = sorted(shares, key=shares.__getitem__, reverse=True)
    return tuple((name, shares[name]) for name in largest_first if shares[name])
