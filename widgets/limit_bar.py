"""This is the header's second line, which only a subscriber sees."""

from __future__ import annotations

from datetime import tzinfo

from agenttop.features.limits.wording import limits_line
from agenttop.widgets.bar import Bar
from agenttop.widgets.view_state import Bound, ViewState


class LimitBar(Bar, Bound):
    """This line shows the subscription's limits, and hides while there is no reading of them."""

    def __init__(self, zone: tzinfo | None) -> None:
        super().__init__()
        self._zone = zone
        self.display = False

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        frame = state.frame
        if frame is None or frame is before.frame:
            return
        gauges = frame.outlook.gauges
        self.display = bool(gauges) and not (frame.replay or frame.failure)
        if gauges:
            self.show(lambda width: limits_line(gauges, self._zone, width))
