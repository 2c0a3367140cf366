"""Makes boards from sessions. What it worked out for a session is kept while that stays the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from agenttop.claude.layout import session_id
from agenttop.claude.liveness import Registration, in_charge
from agenttop.control.state.limits import WINDOWS, Use, latest_uses
from agenttop.features.board.session_summary import need_for_attention, summarise_session
from agenttop.features.findings.warning_cache import WarningCache
from agenttop.features.usage.grouping import Key, usage_by
from agenttop.model.board import Board, LimitWindow, SessionSummary
from agenttop.model.session import Session
from agenttop.model.tally import BURN_WINDOW_SECONDS, burn_rate
from agenttop.model.usage import Spend
from agenttop.sessions.bodies import read_excerpt
from agenttop.sessions.project_roots import project_names, root_finder
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.titles import with_title

_WEEK_SECONDS = 7 * 86_400
_NOTHING: tuple[Spend, dict[Key, Spend]] = Spend(), {}


@dataclass
class _Known:
    session: Session
    entries: list[Registration] | None
    row: SessionSummary
    began: float  # Its earliest agent.
    spent: dict[int, tuple[float, tuple[Spend, dict[Key, Spend]]]] = field(default_factory=dict)

    def spend(self, slot: int, since: float) -> tuple[Spend, dict[Key, Spend]]:
        """In all and by type. Only a session that straddles the time has its requests unpacked."""
        if (self.session.last_at or 0) < since:
            return _NOTHING
        since = since if self.began < since else 0
        if slot not in self.spent or self.spent[slot][0] != since:
            types = usage_by([self.session], "type", since, None)
            self.spent[slot] = since, (Spend.sum(types.values()), types)
        return self.spent[slot][1]


class BoardBuilder:
    def __init__(self, repository: SessionRepository) -> None:
        self._repository, self._world = repository, repository.world
        self._root_of, self._warning_cache = root_finder(repository.world), WarningCache(repository)
        self._known: dict[str, _Known] = {}
        self._made_of: object = None
        self._board = Board()

    def board(self, sessions: Sequence[Session], unread: int = 0) -> Board:
        """Shares and warnings wait until all have been read."""
        world, now = self._world, self._world.clock()
        uses = latest_uses(world.state, str(world.claude_dir), now) if world.state else []
        is_burning = any(
            each.liveness.live and now - (each.last_at or 0) < 2 * BURN_WINDOW_SECONDS for each in sessions
        )
        made_of = (unread, uses, now if is_burning else now // 60, self._repository.registry, sessions)
        if made_of != self._made_of:
            self._made_of, self._board = made_of, self._make(sessions, unread, uses, now)
        return self._board

    def _make(self, sessions: Sequence[Session], unread: int, uses: list[Use], now: float) -> Board:
        self._known = {session.path: self._know(session) for session in sessions}
        known = list(self._known.values())
        midnight = datetime.fromtimestamp(now, self._world.zone).replace(hour=0, minute=0, second=0, microsecond=0)
        today, week = midnight.timestamp(), now // 60 * 60 - _WEEK_SECONDS
        windows = [_window(use, slot, [] if unread else known) for slot, use in enumerate(uses, 2)]
        names = project_names(self._root_of(session.cwd) for session in sessions)
        rows = [
            replace(
                each.row,
                project=names[self._root_of(each.session.cwd)],
                today=each.spend(0, today)[0],
                week=each.spend(1, week)[0],
                shares=tuple([shares.get(each.row.path, 0.0) for _, shares in windows]),
                rate=burn_rate(each.session, now) if each.row.live else 0.0,
                warnings=self._warning_cache.of(each.session, now) if each.row.live and not unread else (),
            )
            for each in known
        ]
        rows.sort(key=lambda row: need_for_attention(row, now))
        return Board(rows=tuple(rows), windows=tuple(each for each, _ in windows), unread=unread, is_whole=not unread)

    def _know(self, session: Session) -> _Known:
        entries = self._repository.registry.get(session.id)
        if (known := self._known.get(session.path)) and known.session is session and known.entries == entries:
            return known
        row = summarise_session(
            with_title(session), self._process(session) if session.liveness.live else None, read_excerpt
        )
        return _Known(session, entries, row, min([agent.started or 0.0 for agent in session.agents.values()]))

    def _process(self, session: Session) -> Registration | None:
        """A teammate that asks does so in its own pane."""
        registry, probe = self._repository.registry, self._world.probe
        ids = (session.id, *map(session_id, session.panes))
        # One that is out of our sight, as in a container, still says since when it has waited.
        found = [entry for key in ids if (entry := in_charge(registry.get(key, ()), lambda it: probe(it) is not False))]
        return next((entry for entry in found if entry.waiting_for), found[0] if found else None)


def _window(use: Use, slot: int, known: list[_Known]) -> tuple[LimitWindow, dict[str, float]]:
    """With each session's share. List prices stand in for what the limit counts, which is not published."""
    since = use.starts_at or use.read_at - dict(WINDOWS.values())[use.name]
    spent = {each.row.path: each.spend(slot, since) for each in known}
    total = sum([whole.priced for whole, _ in spent.values()]) or 1.0
    by_type: dict[str, float] = defaultdict(float)
    for _, types in spent.values():
        for name, spend in types.items():
            by_type[str(name)] += spend.priced / total
    shares = tuple(sorted(((name, share) for name, share in by_type.items() if share), key=lambda pair: -pair[1]))
    window = LimitWindow(name=use.name, percent=use.percent, resets_at=use.resets_at, read_at=use.read_at, types=shares)
    return window, {path: whole.priced / total for path, (whole, _) in spent.items()}
