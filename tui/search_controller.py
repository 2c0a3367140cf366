"""`/`, `n` and `N`: a search of the agents, or of the text in the inspector."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from agenttop.features.tree.search import Hit, Search, pattern_of
from agenttop.tui.state import StateOwner
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.inspector import Inspector
from agenttop.widgets.view_state import FIRST_TAB, Find

_TYPING_PAUSE_SECONDS = 0.15
_SLICE_SECONDS = 0.3


class SearchController:
    """Keeps the search up to date as the user types and as the session grows."""

    def __init__(self, owner: StateOwner, agents: AgentsView, inspector: Inspector) -> None:
        self._owner = owner
        self._agents = agents
        self._inspector = inspector
        self._search: Search | None = None  # Only a search of the agents has one.

    def set(self, query: str) -> None:
        """Search for this query. An empty one ends the search."""
        find = self._owner.state.find
        query = query.strip()
        self._search = None
        if query and not find.in_text:
            self._search = Search(query, self._inspector.render_context.read)
        pattern = pattern_of(query) if query else None
        self._narrow(replace(find, query=query, pattern=pattern, hit=None))

    def start(self, in_text: bool) -> None:
        """Begin an empty search, of the inspector's text or of the agents."""
        self._search = None
        self._narrow(Find(in_text=in_text, searching=self._owner.state.find.searching))

    def catch_up(self) -> None:
        """Bring the hits up to date with the session as it is now."""
        self._narrow(self._owner.state.find)

    def _narrow(self, find: Find) -> None:
        """Publish the hits so far, and see that a worker looks for the rest."""
        if self._search is None:
            self._owner.change(find=replace(find, hits=(), matching=None))
            return
        if not find.searching:
            find = replace(find, searching=True)
            self._owner.run_worker(self._look_inside())
        session = self._owner.state.session
        hits = tuple(self._search.hits(session)) if session else ()
        matching: dict[str, str] = {}
        for hit in hits:
            matching.setdefault(hit.agent, "" if hit.tab == FIRST_TAB else f"in {hit.tab}")
        self._owner.change(find=replace(find, hits=hits, matching=matching))

    async def _look_inside(self) -> None:
        """Search the transcripts in a thread, a slice of time at once, so that hits show as they are found."""
        await asyncio.sleep(_TYPING_PAUSE_SECONDS)
        while self._search and self._owner.state.session:
            search = self._search
            session = self._owner.state.session
            is_done = await asyncio.to_thread(search.look_inside, session, self._time_slice(search))
            self.catch_up()
            if is_done and search is self._search and session is self._owner.state.session:
                break
        self._owner.change(find=replace(self._owner.state.find, searching=False))

    def _time_slice(self, search: Search) -> Callable[[], bool]:
        """Return a check that holds until the slice of time is over or the query changes."""
        deadline = time.monotonic() + _SLICE_SECONDS
        return lambda: search is self._search and time.monotonic() < deadline

    def go(self, direction: int) -> None:
        """Go to the next or the previous match."""
        find = self._owner.state.find
        if find.in_text:
            self._inspector.view.next_match(direction)
            self._owner.change()
        elif find.hits:
            hit = _next_hit(find, direction)
            self._agents.reveal(hit.agent)
            self._owner.change(find=replace(find, hit=hit), tab=hit.tab, open_step=hit.step)


def _next_hit(find: Find, direction: int) -> Hit:
    """Return the hit after or before the current one, or with no current one the first or the last."""
    if find.hit in find.hits:
        index = find.hits.index(find.hit) + direction
        return find.hits[index % len(find.hits)]
    return find.hits[0] if direction > 0 else find.hits[-1]
