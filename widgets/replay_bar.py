"""Where the replay stands. A click on the track seeks."""

from __future__ import annotations

from datetime import tzinfo

from rich.text import Text
from textual import events
from textual.message import Message

from agenttop.analysis.frame import Replay
from agenttop.present import words
from agenttop.present.lines import bar, line
from agenttop.widgets.bar import Bar


class ReplayBar(Bar):
    class Sought(Message):
        def __init__(self, share: float) -> None:
            super().__init__()
            self.share = share

    _track = range(0)

    def update(self, replay: Replay | None, playing: bool, zone: tzinfo | None) -> None:
        self.display = replay is not None
        if replay is None:
            return
        left = line((" ▶ " if playing else " ‖ ", "key"), words.clock(replay.at, zone), " ")
        total = str(len(replay.moments))
        right = line((f" step {replay.step:>{len(total)}} of {total} ", "muted"))

        def draw(width: int) -> Text:
            self._track = range(left.cell_len, max(left.cell_len + 2, width - right.cell_len))
            return line(left, bar((replay.step - 1) / max(1, len(replay.moments) - 1), len(self._track)), right)

        self.show(draw)

    def on_click(self, event: events.Click) -> None:
        if event.x in self._track:
            self.post_message(self.Sought((event.x - self._track.start) / (len(self._track) - 1)))
