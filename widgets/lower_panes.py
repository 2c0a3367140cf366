"""This module arranges the inspector, the feed and the cost pane."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.widget import Widget

from agenttop.widgets.cost_pane import CostPane
from agenttop.widgets.feed_pane import FeedPane
from agenttop.widgets.inspector import Inspector
from agenttop.widgets.items_view import ItemsView
from agenttop.widgets.layout import FEED_FROM, SIDE_BY_SIDE_FROM


class LowerPanes(Widget):
    """This container holds the inspector, with the feed and the cost pane where there is room for them."""

    def __init__(self, inspector: Inspector, feed: FeedPane, cost: CostPane) -> None:
        super().__init__(id="below")
        self._inspector = inspector
        self._feed = feed
        self._cost = cost
        feed.display = False
        cost.display = False

    def compose(self) -> ComposeResult:
        yield from (self._inspector, self._feed, self._cost)

    @property
    def lists(self) -> list[ItemsView]:
        """Return the views of the feed and of the cost pane, if they are on show."""
        return [pane.view for pane in (self._feed, self._cost) if pane.display]

    def choose_panes(self, sums_up: bool, zoomed: bool) -> None:
        """Choose the panes to show. `sums_up` asks for the main conversation's activity and cost."""
        width = self.app.size.width
        sums_up = sums_up and not zoomed
        self._feed.display = sums_up or (width >= FEED_FROM and not zoomed)
        self._cost.display = sums_up
        classes = {
            "three-in-a-column": sums_up and width < SIDE_BY_SIDE_FROM,
            "inspector-on-top": sums_up and SIDE_BY_SIDE_FROM <= width < FEED_FROM,
            "feed-at-the-side": sums_up and width >= FEED_FROM,
        }
        self.update_classes(classes)
