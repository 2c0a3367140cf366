"""Works out how a subscription's limits stand for one session: how full, its part, and when they will be full."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil

from agenttop.control.state.limits import FIVE_HOURS, WEEK, Use, history, history_stamp, latest_uses
from agenttop.features.limits.weight import FULL_PERCENT, SpendAtReading, is_on_plan, learn_weight, marks_of
from agenttop.features.usage.grouping import usage_by
from agenttop.model.outlook import Gauge, LimitOutlook
from agenttop.model.session import Session
from agenttop.world import World

_OLD_SECONDS = 300
_PACE_SECONDS = 600  # The pace is that of the readings in this time.
_LEAST_PACE_SECONDS = 20


class LimitWatcher:
    """A watcher gives outlooks, and goes through the readings or a session's requests only when they have changed."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._stamp: list[int] = []
        self._marks: dict[str, list[SpendAtReading]] = {}
        self._weights: dict[str, float | None] = {}
        self._spent_inputs: object = None
        self._spent = 0.0

    def outlook(self, session: Session | None, now: float) -> LimitOutlook:
        state = self._world.state
        if not state or session is None or not is_on_plan(session):
            return LimitOutlook()
        config = str(self._world.claude_dir)
        self._learn(state, config)
        uses = {use.name: use for use in latest_uses(state, config, now)}
        if FIVE_HOURS in uses and WEEK in uses and not self._is_nearer(uses[WEEK], uses[FIVE_HOURS]):
            del uses[WEEK]
        gauges = [self._gauge(uses[name], session, now) for name in (FIVE_HOURS, WEEK) if name in uses]
        return LimitOutlook(gauges=tuple(gauges), weight=self._weights.get(FIVE_HOURS))

    def _learn(self, state: str, config: str) -> None:
        stamp = history_stamp(state, config)
        if stamp == self._stamp:
            return
        self._stamp = stamp
        readings = history(state, config)
        self._marks = {name: marks_of(readings, name) for name in (FIVE_HOURS, WEEK)}
        self._weights = {name: learn_weight(marks) for name, marks in self._marks.items()}

    def _is_nearer(self, use: Use, other: Use) -> bool:
        """Compare the dollars that are left of each limit, or their points until both weights are known."""
        left = FULL_PERCENT - use.percent
        other_left = FULL_PERCENT - other.percent
        weight = self._weights.get(use.name)
        other_weight = self._weights.get(other.name)
        if weight and other_weight:
            return left / weight < other_left / other_weight
        return left < other_left

    def _gauge(self, use: Use, session: Session, now: float) -> Gauge:
        age = now - use.read_at
        is_old = age >= _OLD_SECONDS
        weight = self._weights.get(use.name)
        session_points = None
        minutes_left = None
        if weight and use.name == FIVE_HOURS and use.starts_at:
            session_points = min(use.percent, weight * self._spent_since(session, use.starts_at))
        if weight and not is_old:
            minutes_left = _minutes_left(use, weight * _dollars_a_second(self._marks[use.name], now), now)
        return Gauge(
            name=use.name,
            percent=use.percent,
            resets_at=use.resets_at,
            read_at=use.read_at,
            minutes_old=int(age // 60) if is_old else 0,
            session_points=session_points,
            minutes_left=minutes_left,
        )

    def _spent_since(self, session: Session, start: float) -> float:
        total = session.main.subtree
        if (session.main.started or 0) >= start:
            return total.priced
        inputs = (session.path, total, start)
        if inputs != self._spent_inputs:
            self._spent_inputs = inputs
            self._spent = sum([spend.priced for spend in usage_by([session], "session", start, None).values()])
        return self._spent


def _dollars_a_second(marks: Sequence[SpendAtReading], now: float) -> float:
    """The pace goes by dollars, so that a jump from elsewhere does not pass for a rate."""
    recent = [mark for mark in marks if now - mark.at <= _PACE_SECONDS]
    if not recent or now - recent[0].at < _LEAST_PACE_SECONDS:
        return 0.0
    return (recent[-1].dollars - recent[0].dollars) / (now - recent[0].at)


def _minutes_left(use: Use, points_a_second: float, now: float) -> int | None:
    if not points_a_second or not use.resets_at or use.percent >= FULL_PERCENT:
        return None
    seconds = (FULL_PERCENT - use.percent) / points_a_second
    if now + seconds >= use.resets_at:
        return None
    return ceil(seconds / 60)
