"""`/`, `n` and `N`: a search of the agents, or of the text in the inspector."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from agenttop.features.tree.search import Search, pattern_of
from agenttop.tui.state import StateOwner
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.inspector import Inspector
from agenttop.widgets.view_state import FIRST_TAB, Find

_TYPING_PAUSE = 0.15
_SLICE_SECONDS = 0.3


class SearchController:
    def __init__(self, owner: StateOwner, agents: AgentsView, inspector: Inspector) -> None:
        self._owner, self._agents, self._inspector = owner, agents, inspector
        self._search: Search | None = None

    def set(self, query: str) -> None:
        find, query = self._owner.state.find, query.strip()
        self._search = Search(query, self._inspector.around.read) if query and not find.in_text else None
        self._narrow(replace(find, query=query, pattern=pattern_of(query) if query else None, hit=None))

    def start(self, in_text: bool) -> None:
        self._search = None
        self._narrow(Find(in_text=in_text, searching=self._owner.state.find.searching))

    def catch_up(self) -> None:
        """With the session as it is now."""
        self._narrow(self._owner.state.find)

    def _narrow(self, find: Find) -> None:
        if self._search and not find.searching:
            find = replace(find, searching=True)
            self._owner.run_worker(self._look_inside())
        session = self._owner.state.session
        hits = tuple(self._search.hits(session)) if self._search and session else ()
        where = {hit.agent: "" if hit.tab == FIRST_TAB else f"in {hit.tab}" for hit in reversed(hits)}
        self._owner.change(find=replace(find, hits=hits, matching=where if self._search else None))

    async def _look_inside(self) -> None:
        await asyncio.sleep(_TYPING_PAUSE)
        while (search := self._search) and (session := self._owner.state.session):
            done = await asyncio.to_thread(search.look_inside, session, self._a_while(search))
            self.catch_up()
            if done and search is self._search and session is self._owner.state.session:
                break
        self._owner.change(find=replace(self._owner.state.find, searching=False))

    def _a_while(self, search: Search) -> Callable[[], bool]:
        deadline = time.monotonic() + _SLICE_SECONDS
        return lambda: search is self._search and time.monotonic() < deadline

    def go(self, direction: int) -> None:
        find = self._owner.state.find
        if find.in_text:
            self._inspector.view.next_match(direction)
            self._owner.change()
        elif find.hits:
            place = find.hits.index(find.hit) if find.hit in find.hits else -1 if direction > 0 else 0
            hit = find.hits[(place + direction) % len(find.hits)]
            self._agents.reveal(hit.agent)
            self._owner.change(find=replace(find, hit=hit), tab=hit.tab, open_step=hit.step)
