"""How frames and the passing of time reach the view state, and which session they come from."""

from __future__ import annotations

import time

from textual.timer import Timer

from agenttop.features.findings.large_context import idle_expiry
from agenttop.live.frame import Frame
from agenttop.live.monitor import Monitor
from agenttop.model.agent import ACTIVE
from agenttop.model.tally import BURN_WINDOW_SECONDS
from agenttop.tui.notifier import Notifier
from agenttop.tui.search_controller import SearchController
from agenttop.tui.state import StateOwner
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.types_view import TypesView
from agenttop.widgets.view_state import FIRST_TAB
from agenttop.world import World

_READING_SECONDS = 20  # After a key, the user is taken to be reading for this long.


class FrameReceiver:
    """Puts the reader thread's frames, and the time, into the view state."""

    def __init__(
        self,
        owner: StateOwner,
        world: World,
        monitor: Monitor,
        types: TypesView,
        agents: AgentsView,
        finder: SearchController,
        notifier: Notifier,
    ) -> None:
        self._owner = owner
        self._world = world
        self._monitor = monitor
        self._types = types
        self._agents = agents
        self._finder = finder
        self._notifier = notifier
        self._watching_since = world.clock()
        self._last_input_at = float("-inf")
        self._ticker: Timer | None = None
        self._early_frame: Frame | None = None  # One that came before the screen was mounted.

    def start(self) -> None:
        self._ticker = self._owner.set_interval(1, self._tick, pause=True)
        if frame := self._early_frame:
            self._early_frame = None
            self.show(frame)

    def note_input(self) -> None:
        self._last_input_at = time.monotonic()

    def open(self, transcript: str, pinned: bool) -> None:
        """Switch to another session. A pinned one does not give way to a newer one."""
        self._finder.set("")
        self._owner.change(way_back=(), pinned=pinned, replay_at=None, playing=False)
        self._watching_since = self._world.clock()
        self._monitor.open(transcript)

    def show(self, frame: Frame) -> None:
        """Show a frame, or switch to the newer session that it announces."""
        state = self._owner.state
        if self._ticker is None:
            self._early_frame = frame
            return
        if frame is state.frame or not self._owner.is_attached:
            return
        self._notifier.tell(frame.events, self._watching_since)
        known_newer = state.frame.newer if state.frame else None
        if frame.newer and frame.newer != known_newer and self._may_switch_session():
            self.open(frame.newer, pinned=False)
            return
        self._publish(frame)
        self._place_focus(frame, state.frame)
        if state.find.query:
            self._finder.catch_up()
        self.follow_newest()

    def _place_focus(self, frame: Frame, before: Frame | None) -> None:
        """With no session the focus starts on the types. The first session takes it, unless the user is reading."""
        if self._is_reading():
            return
        if before is None and frame.session is None:
            self._owner.set_focus(self._types)
        elif before and before.session is None and frame.session and self._owner.focused is self._types:
            self._owner.set_focus(self._agents)
        else:
            return
        self._owner.change()

    def _is_reading(self) -> bool:
        return time.monotonic() - self._last_input_at < _READING_SECONDS

    def follow_newest(self) -> None:
        """While `f` is on, move the cursor to the agent that was active last."""
        state = self._owner.state
        if state.following and state.session:
            newest = max(state.session.agents.values(), key=lambda agent: agent.work.last_at or 0)
            self._agents.reveal(newest.id)

    def _tick(self) -> None:
        if frame := self._owner.state.frame:
            self._publish(frame)

    def _publish(self, frame: Frame) -> None:
        """Put the frame and the time in the view state. The clock ticks only while that changes something."""
        if frame.failure:
            now = self._owner.state.now
        elif frame.replay:
            now = frame.replay.now(self._world.clock())
        else:
            now = self._world.clock()
        assert self._ticker is not None
        if _changes_with_time(frame, now):
            self._ticker.resume()
        else:
            self._ticker.pause()
        self._owner.change(frame=frame, now=now)

    def _may_switch_session(self) -> bool:
        """A newer session takes the screen only if the user neither chose this one nor is reading it."""
        state = self._owner.state
        if state.pinned or not self._owner.is_active:
            return False
        if state.zoomed or state.timeline or state.report or state.find.query:
            return False
        if state.replay_at is not None or state.tab != FIRST_TAB:
            return False
        return not self._is_reading()


def _changes_with_time(frame: Frame, now: float) -> bool:
    session = frame.session
    if session is None or frame.failure or not session.liveness.live:
        return False
    if now - (session.last_at or 0) <= BURN_WINDOW_SECONDS:
        return True  # The rate of spending is still falling.
    expiry = idle_expiry(session.main, frame.prices)
    if expiry and now < expiry.at:
        return True  # The header counts down to it.
    return any(status in ACTIVE for tally in frame.levels.values() for status, _ in tally.statuses)
