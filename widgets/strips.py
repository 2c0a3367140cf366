"""These are the two lines under the panes."""

from __future__ import annotations

from agenttop.features.tree import waterfall
from agenttop.text.lines import fit, line
from agenttop.text.summary import depth_strip, guard_line
from agenttop.widgets.bar import Bar
from agenttop.widgets.view_state import Bound, ViewState


class DepthStrip(Bar, Bound):
    """This line sums up each depth of the tree. Under the timeline it shows the legend instead."""

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        frame = state.frame
        if frame is None or frame is before.frame:
            return
        if frame.timeline:
            self.show(waterfall.legend)
        else:
            self.show(lambda width: line(" ", depth_strip(frame.levels, frame.limit, width - 2)))


class GuardLine(Bar, Bound):
    """This line shows the guard's limits."""

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        frame = state.frame
        if frame and frame is not before.frame:
            hooks = frame.graph.catalog.settings.hooks
            knows_limit = bool(frame.outlook.gauges)
            limits = line(" ", guard_line(hooks, frame.session, len(frame.orders), frame.plugin_obeys, knows_limit))
            self.show(lambda width: fit(limits, width))
