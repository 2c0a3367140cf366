"""This bar shows where the replay stands."""

from __future__ import annotations

from datetime import tzinfo

from textual import events
from textual.message import Message

from agenttop.text import words
from agenttop.text.lines import bar, line
from agenttop.text.styled import Text
from agenttop.widgets.bar import Bar
from agenttop.widgets.view_state import Bound, ViewState


class ReplayBar(Bar, Bound):
    """The bar is visible only during a replay. A click on its track seeks."""

    class Sought(Message):
        """The user clicked on the track, at a share of its length between 0 and 1."""

        def __init__(self, share: float) -> None:
            super().__init__()
            self.share = share

    def __init__(self, zone: tzinfo | None) -> None:
        super().__init__()
        self._zone = zone
        self._track = range(0)  # The columns that the track covers.

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        if state.frame is before.frame and state.playing == before.playing:
            return
        replay = state.frame.replay if state.frame else None
        self.display = replay is not None
        if replay is None:
            return
        symbol = " ▶ " if state.playing else " ‖ "
        left = line((symbol, "key"), words.clock(replay.at, self._zone), " ")
        total = str(len(replay.moments))
        right = line((f" step {replay.step:>{len(total)}} of {total} ", "muted"))
        share = (replay.step - 1) / max(1, len(replay.moments) - 1)

        def draw(width: int) -> Text:
            self._track = range(left.cell_len, max(left.cell_len + 2, width - right.cell_len))
            return line(left, bar(share, len(self._track)), right)

        self.show(draw)

    def on_click(self, event: events.Click) -> None:
        if event.x in self._track:
            self.post_message(self.Sought((event.x - self._track.start) / (len(self._track) - 1)))
