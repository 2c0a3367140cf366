"""The cost pane says what the dollars of a session with no subagent went on."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence

from agenttop.live.frame import Frame
from agenttop.text import words
from agenttop.text.items import Item
from agenttop.text.lines import joined, line
from agenttop.widgets.catch_up import CatchUpWorker
from agenttop.widgets.items_view import ItemsView
from agenttop.widgets.pane import Pane
from agenttop.widgets.view_state import Bound, ViewState

CostRows = Callable[[Frame], Sequence[Item]]  # It runs in a thread, and may read files.


class CostPane(Pane, Bound):
    """This pane lists the session's cost by cause. It works only while it is on show."""

    def __init__(self, cost_rows: CostRows) -> None:
        self.view = ItemsView("cost")
        super().__init__(self.view, id="cost-pane")
        self._cost_rows = cost_rows
        self._shown: object = None
        self._shown_path = ""
        self._updater = CatchUpWorker(self, self._is_stale, self._update, self._may_lag)

    def on_mount(self) -> None:
        self.entitle(line("Cost"))

    def watch_state(self, state: ViewState) -> None:
        if self._is_stale():
            self.call_after_refresh(self._updater.wake)  # The rows come first.

    def on_resize(self) -> None:
        self.watch_state(self.state)

    on_show = on_resize

    def _version(self) -> object:
        """Return what the rows depend on, or None until a session has been read whole."""
        frame = self.state.frame
        if frame is None or frame.session is None or frame.progress is not None:
            return None
        return frame.session.path, frame.session.main.subtree

    def _is_stale(self) -> bool:
        return self._version() not in (None, self._shown) and self.size.width > 0

    def _may_lag(self) -> bool:
        """Return whether the rows on show are of this session, so that at most they are a little out of date."""
        frame = self.state.frame
        if frame is None or frame.session is None:
            return False
        return frame.details_may_lag and frame.session.path == self._shown_path

    async def _update(self) -> None:
        frame = self.state.frame
        assert frame is not None and frame.session is not None
        self._shown = self._version()
        items = await asyncio.to_thread(self._cost_rows, frame)
        placeholder = [line(("Nothing with a price has been billed.", "muted"))]
        self.view.show(items, placeholder, afresh=frame.session.path != self._shown_path)
        self._shown_path = frame.session.path
        total = words.cost(frame.session.main.subtree)
        self.entitle(joined([f"Cost {total}", ("shares are estimates", "muted")]))
