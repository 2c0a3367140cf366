"""Steps, seeks and plays through a session. The reader thread makes each moment's frame."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from agenttop.live.monitor import Monitor
from agenttop.tui.state import StateOwner

_TICK_SECONDS = 0.25
_MOST_TICKS = 240  # A long session plays in about a minute.
_LONGEST_PAUSE_SECONDS = 2.0


class ReplayController:
    """Chooses the moment that the replay shows."""

    def __init__(self, owner: StateOwner, monitor: Monitor) -> None:
        self._owner = owner
        self._monitor = monitor

    def start(self) -> None:
        self._timer = self._owner.set_interval(_TICK_SECONDS, self._tick, pause=True)

    @property
    def _position(self) -> float | None:
        """The time that is being replayed, or None outside a replay."""
        return self._owner.state.replay_at

    @property
    def _moments(self) -> tuple[float, ...]:
        """The times at which something happened in the session."""
        frame = self._owner.state.frame
        return frame.replay.moments if frame and frame.replay else ()

    def toggle(self) -> None:
        if self._position is not None:
            self.leave()
        elif self._owner.state.session:
            self._go_to_time(0.0)

    def leave(self) -> None:
        if self._position is not None:
            self._owner.change(playing=False)
            self._go_to_time(None)

    def play_or_pause(self) -> None:
        if self._owner.state.playing or not self._owner.state.session:
            self._owner.change(playing=False)
            return
        if self._position is not None and self._moments and self._position >= self._moments[-1]:
            self._go_to_time(0.0)
        self._owner.change(playing=True)
        self._timer.resume()
        self._tick()

    def step(self, steps: int) -> None:
        self._owner.change(playing=False)
        self._move(steps)

    def seek(self, tenths: int) -> None:
        self._move(tenths * max(1, len(self._moments) // 10))

    def seek_to(self, share: float) -> None:
        """Go to a point between 0, the session's start, and 1, its end."""
        if self._position is not None and self._moments:
            self._go_to_moment(round(share * (len(self._moments) - 1)))

    def _move(self, steps: int) -> None:
        """Move by so many moments."""
        moments = self._moments
        if self._position is not None and moments:
            at = max(self._position, moments[0])
            if steps > 0:
                self._go_to_moment(bisect_right(moments, at) - 1 + steps)
            else:
                self._go_to_moment(bisect_left(moments, at) + steps)

    def _tick(self) -> None:
        if not self._owner.state.playing:
            self._timer.pause()
        elif self._position is not None and self._moments and self._monitor.is_idle():
            self._play_on(self._position)

    def _play_on(self, at: float) -> None:
        """Move on in real time, but skip long pauses, and leap through a long session."""
        moments = self._moments
        at = max(at, moments[0])
        next_index = bisect_right(moments, at)
        moments_per_tick = len(moments) // _MOST_TICKS
        if next_index == len(moments):
            self._owner.change(playing=False)
        elif moments_per_tick:
            self._go_to_moment(next_index + moments_per_tick - 1)
        else:
            self._go_to_time(max(at + _TICK_SECONDS, moments[next_index] - _LONGEST_PAUSE_SECONDS))

    def _go_to_moment(self, index: int) -> None:
        self._go_to_time(self._moments[max(0, min(index, len(self._moments) - 1))])

    def _go_to_time(self, at: float | None) -> None:
        self._owner.change(replay_at=at)
        self._monitor.seek(at)
