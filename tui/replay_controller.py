"""Steps, seeks and plays through a session. The reader thread makes each moment's frame."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from agenttop.live.monitor import Monitor
from agenttop.tui.state import StateOwner

_TICK_SECONDS = 0.25
_MOST_TICKS = 240  # A long session plays in about a minute.
_LONGEST_PAUSE = 2.0


class ReplayController:
    def __init__(self, owner: StateOwner, monitor: Monitor) -> None:
        self._owner, self._monitor = owner, monitor

    def start(self) -> None:
        self._timer = self._owner.set_interval(_TICK_SECONDS, self._tick, pause=True)

    @property
    def _at(self) -> float | None:
        return self._owner.state.replay_at

    @property
    def _moments(self) -> tuple[float, ...]:
        frame = self._owner.state.frame
        return frame.replay.moments if frame and frame.replay else ()

    def toggle(self) -> None:
        if self._at is not None:
            self.leave()
        elif self._owner.state.session:
            self._go(0.0)

    def leave(self) -> None:
        if self._at is not None:
            self._owner.change(playing=False)
            self._go(None)

    def play_or_pause(self) -> None:
        if self._owner.state.playing or not self._owner.state.session:
            self._owner.change(playing=False)
            return
        if self._at is None or (self._moments and self._at >= self._moments[-1]):
            self._go(0.0)
        self._owner.change(playing=True)
        self._timer.resume()
        self._tick()

    def step(self, steps: int) -> None:
        self._owner.change(playing=False)
        self._move(steps)

    def seek(self, tenths: int) -> None:
        self._move(tenths * max(1, len(self._moments) // 10))

    def seek_to(self, share: float) -> None:
        if self._at is not None and self._moments:
            self._go_to(round(share * (len(self._moments) - 1)))

    def _move(self, steps: int) -> None:
        if self._at is None:
            self.toggle()
        elif moments := self._moments:
            at = max(self._at, moments[0])
            self._go_to(steps + (bisect_right(moments, at) - 1 if steps > 0 else bisect_left(moments, at)))

    def _tick(self) -> None:
        """In real time, but for long pauses and long sessions."""
        if not self._owner.state.playing:
            self._timer.pause()
        elif self._at is not None and (moments := self._moments) and self._monitor.is_idle():
            at = max(self._at, moments[0])
            coming = bisect_right(moments, at)
            if coming == len(moments):
                self._owner.change(playing=False)
            elif leap := len(moments) // _MOST_TICKS:
                self._go_to(coming + leap - 1)
            else:
                self._go(max(at + _TICK_SECONDS, moments[coming] - _LONGEST_PAUSE))

    def _go_to(self, index: int) -> None:
        self._go(self._moments[max(0, min(index, len(self._moments) - 1))])

    def _go(self, at: float | None) -> None:
        self._owner.change(replay_at=at)
        self._monitor.seek(at)
