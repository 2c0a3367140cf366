"""How frames and the passing of time reach the view state, and which session they come from."""

from __future__ import annotations

import time

from textual.timer import Timer

from agenttop.live.frame import Frame
from agenttop.live.monitor import Monitor
from agenttop.model.agent import ACTIVE
from agenttop.model.tally import BURN_WINDOW_SECONDS
from agenttop.tui.alarm import Alarm
from agenttop.tui.search_controller import SearchController
from agenttop.tui.state import StateOwner
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.view_state import FIRST_TAB
from agenttop.world import World

_READING_SECONDS = 20  # After a key, the user is taken to be reading for this long.


class FrameReceiver:
    def __init__(
        self, owner: StateOwner, world: World, monitor: Monitor, agents: AgentsView, finder: SearchController
    ) -> None:
        self._owner, self._world, self._monitor = owner, world, monitor
        self._agents, self._finder = agents, finder
        self._alarm = Alarm(world.options.budget)
        self._touched_at = float("-inf")
        self._ticker: Timer | None = None
        self._first: Frame | None = None

    def start(self) -> None:
        self._ticker = self._owner.set_interval(1, self._tick, pause=True)
        if first := self._first:
            self._first = None
            self.show(first)

    def note_input(self) -> None:
        self._touched_at = time.monotonic()

    def open(self, transcript: str, pinned: bool) -> None:
        self._finder.set("")
        self._owner.change(way_back=(), pinned=pinned, replay_at=None, playing=False)
        self._monitor.open(transcript)

    def show(self, frame: Frame) -> None:
        state = self._owner.state
        if self._ticker is None:
            self._first = frame
        if self._ticker is None or frame is state.frame or not self._owner.is_attached:
            return
        is_news = frame.newer != (state.frame and state.frame.newer)
        if is_news and frame.newer and not state.pinned and not self._is_reading():
            self.open(frame.newer, pinned=False)
            return
        if self._alarm.is_due(frame) and self._world.options.bell:
            self._owner.app.bell()
        self._publish(frame)
        if state.find.query:
            self._finder.catch_up()
        self.follow_newest()

    def follow_newest(self) -> None:
        state = self._owner.state
        if state.following and state.session:
            self._agents.reveal(max(state.session.agents.values(), key=lambda agent: agent.work.last_at or 0).id)

    def _tick(self) -> None:
        if frame := self._owner.state.frame:
            self._publish(frame)

    def _publish(self, frame: Frame) -> None:
        now = frame.replay.now(self._world.clock()) if frame.replay else self._world.clock()
        if frame.failure:
            now = self._owner.state.now
        assert self._ticker is not None
        self._ticker.resume() if _changes_with_time(frame, now) else self._ticker.pause()
        self._owner.change(frame=frame, now=now)

    def _is_reading(self) -> bool:
        state = self._owner.state
        views = state.zoomed or state.timeline or state.replay_at is not None or state.find.query or state.report
        busy = views or state.tab != FIRST_TAB or not self._owner.is_active
        return bool(busy) or time.monotonic() - self._touched_at < _READING_SECONDS


def _changes_with_time(frame: Frame, now: float) -> bool:
    session = frame.session
    if session is None or frame.failure or not session.liveness.live:
        return False
    is_burning = now - (session.last_at or 0) <= BURN_WINDOW_SECONDS
    return is_burning or any(status in ACTIVE for tally in frame.levels.values() for status, _ in tally.statuses)
