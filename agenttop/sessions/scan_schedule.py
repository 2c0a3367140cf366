"""Decides when a thread that follows sessions looks at every file again.

File events can be lost, and mounted folders send none. So there are routine scans while events arrive, and frequent
ones (polling) while they do not.
"""

from __future__ import annotations

import math
import time

from agenttop.model.record import Record

_POLL_FOR_SECONDS = 120.0  # After a scan has found a change that no event announced, polling lasts for this long.


class Interval(Record, frozen=True, kw_only=True):
    """A wait between scans that keeps them to a share of one core, within bounds that are in seconds."""

    cpu_share: float = 1.0
    shortest: float = 0.0
    longest: float = math.inf

    def after(self, cpu_seconds: float) -> float:
        """Return how long to wait after a scan that took this much CPU time."""
        return min(max(self.shortest, cpu_seconds / self.cpu_share), self.longest)


class ScanSchedule:
    """Holds the time of the next scan, on the monotonic clock. The first is due at once."""

    def __init__(self, routine: Interval, polling: Interval, on_request: Interval) -> None:
        self.due_at = 0.0
        self._routine = routine
        self._polling = polling
        self._on_request = on_request
        self._earliest_at = 0.0
        self._poll_until = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self.due_at

    @property
    def has_scanned(self) -> bool:
        return self._earliest_at > 0

    @property
    def is_requested(self) -> bool:
        """Whether the next scan was asked for, so that it is expected to find something."""
        return self.due_at <= self._earliest_at

    def request_soon(self) -> None:
        """Bring the next scan forward, as far as a flood of requests can be allowed to."""
        self.due_at = min(self.due_at, self._earliest_at)

    def request_now(self) -> None:
        self.due_at = 0.0

    def record_scan(self, cpu_seconds: float, all_watched: bool, missed_an_event: bool) -> None:
        """Plan the next scan from how the last one went."""
        now = time.monotonic()
        if missed_an_event:
            self._poll_until = now + _POLL_FOR_SECONDS
        events_arrive = all_watched and now > self._poll_until
        interval = self._routine if events_arrive else self._polling
        self.due_at = now + interval.after(cpu_seconds)
        self._earliest_at = now + self._on_request.after(cpu_seconds)
