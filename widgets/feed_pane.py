"""The feed shows the latest events in the whole tree, in a wide window or a session with no subagent."""

from __future__ import annotations

import asyncio
from functools import lru_cache

from agenttop.features.tree.latest_steps import latest_steps
from agenttop.features.tree.step_rows import call_mark, step_row
from agenttop.model.agent import ACTIVE, Agent
from agenttop.model.entry import Step
from agenttop.model.session import Session
from agenttop.text import words
from agenttop.text.items import Item, Place
from agenttop.text.lines import fit, line
from agenttop.text.styled import Text
from agenttop.widgets.catch_up import CatchUpWorker
from agenttop.widgets.groups import has_subagents
from agenttop.widgets.items_view import ItemsView
from agenttop.widgets.paint import RenderContext
from agenttop.widgets.pane import Pane
from agenttop.widgets.view_state import Bound, ViewState

_MAX_EVENTS = 40
_CACHED_EXCERPTS = 8 * _MAX_EVENTS
_NAME_WIDTH = 20
_WIDTH_FOR_CLOCK = 50


class FeedPane(Pane, Bound):
    """This pane lists the latest steps of all agents. It reads their text in a thread."""

    def __init__(self, context: RenderContext) -> None:
        self.view = ItemsView("feed")
        super().__init__(self.view, id="feed-pane")
        self._zone = context.zone
        self._excerpt = lru_cache(_CACHED_EXCERPTS)(context.excerpt)
        self._shown: Session | None = None
        self._updater = CatchUpWorker(self, self._is_stale, self._update)

    def on_mount(self) -> None:
        self.entitle(line("Latest"))

    def watch_state(self, state: ViewState) -> None:
        if self._is_stale() and self.size.width:
            self.call_after_refresh(self._updater.wake)  # The rows come first.

    def on_resize(self) -> None:
        self.watch_state(self.state)

    on_show = on_resize

    def _is_stale(self) -> bool:
        return self.state.session is not self._shown

    async def _update(self) -> None:
        session = self.state.session
        self._shown = session
        items = await asyncio.to_thread(self._items, session) if session else []
        self.view.show(items, [line(("Nothing yet.", "muted"))], afresh=not self.view.has_focus)

    def _items(self, session: Session) -> list[Item]:
        is_named = has_subagents(session)
        return [self._item(agent, step, is_named) for agent, step in latest_steps(session, _MAX_EVENTS)]

    def _item(self, agent: Agent, step: Step, is_named: bool) -> Item:
        row = step_row(step.with_excerpts(self._excerpt), call_mark(step, agent.status in ACTIVE))
        clock = (words.clock(step.at, self._zone), "muted")
        if is_named:
            row = line(fit(line(agent.description), _NAME_WIDTH), " ", row)

        def draw(indent: str, width: int) -> Text:
            return line(clock, " ", row) if width >= _WIDTH_FOR_CLOCK else row

        place = Place(agent=agent.id, tab="activity", step=step.body)
        return Item(id=f"{agent.id}/{step.body.offset}/{step.body.block}", draw=draw, place=place)
