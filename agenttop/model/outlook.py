"""These records say how a subscription's limits stand."""

from agenttop.model.record import Record

_SOON_MINUTES = 15


class Gauge(Record, frozen=True, kw_only=True):
    """A gauge says how one limit stands. Its times are whole minutes, so that it seldom changes."""

    name: str
    percent: float
    resets_at: float | None
    read_at: float
    minutes_old: int = 0  # It is 0 while the reading is fresh.
    session_points: float | None = None
    minutes_left: int | None = None  # It will be full after this long, if that is before its reset.

    @property
    def is_full_soon(self) -> bool:
        return self.minutes_left is not None and self.minutes_left <= _SOON_MINUTES


class LimitOutlook(Record, frozen=True, kw_only=True):
    """An outlook is all that the screen shows of the limits. It is empty on an API key."""

    gauges: tuple[Gauge, ...] = ()  # The five-hour limit comes first. The weekly one is here if it is the nearer.
    weight: float | None = None  # This is the five-hour points a dollar, once that has been learnt.
