"""Steps, seeks and plays through a session. The reader thread makes each moment's frame."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from agenttop.analysis.frame import Replay
from agenttop.live.monitor import Monitor

TICK_SECONDS = 0.25
_MOST_TICKS = 240  # A long session plays in about a minute.
_LONGEST_PAUSE = 2.0


class Replayer:
    def __init__(self, monitor: Monitor) -> None:
        self.playing = False
        self._monitor = monitor
        self._moments: tuple[float, ...] = ()
        self._at: float | None = None  # Ahead of the frames when keys come fast.

    @property
    def is_on(self) -> bool:
        return self._at is not None

    def follow(self, replay: Replay | None) -> None:
        self._moments = replay.moments if replay else ()

    def toggle(self) -> None:
        self.playing = False
        self._go(None if self.is_on else 0.0)

    def leave(self) -> None:
        if self.is_on:
            self.toggle()

    def play_or_pause(self) -> None:
        self.playing = not self.playing
        if self.playing and (self._at is None or (self._moments and self._at >= self._moments[-1])):
            self._go(0.0)

    def step(self, steps: int) -> None:
        if self._at is not None and self._moments:
            at = max(self._at, self._moments[0])
            self._go_to(steps + (bisect_right(self._moments, at) - 1 if steps > 0 else bisect_left(self._moments, at)))

    def seek(self, tenths: int) -> None:
        self.step(tenths * max(1, len(self._moments) // 10))

    def seek_to(self, share: float) -> None:
        self._go_to(round(share * (len(self._moments) - 1)))

    def tick(self) -> None:
        """In real time, but for long pauses and long sessions."""
        if self._at is None or not self._moments or not self._monitor.is_idle():
            return
        at = max(self._at, self._moments[0])
        coming = bisect_right(self._moments, at)
        if coming == len(self._moments):
            self.playing = False
        elif leap := len(self._moments) // _MOST_TICKS:
            self._go_to(coming + leap - 1)
        else:
            self._go(max(at + TICK_SECONDS, self._moments[coming] - _LONGEST_PAUSE))

    def _go_to(self, index: int) -> None:
        self._go(self._moments[max(0, min(index, len(self._moments) - 1))])

    def _go(self, at: float | None) -> None:
        self._at = at
        self._monitor.seek(at)
