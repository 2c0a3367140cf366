"""`/`, `n` and `N`: a search of the agents, or of the text in the inspector."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from agenttop.analysis.search import Hit, Search, pattern_of
from agenttop.present import words
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.inspector import Inspector

_TYPING_PAUSE = 0.15
_SLICE_SECONDS = 0.3


class Finder:
    def __init__(self, agents: AgentsView, inspector: Inspector, changed: Callable[[], None]) -> None:
        self.query = ""
        self.in_text = False  # Whether it is the inspector's text that is searched.
        self._agents, self._inspector, self._changed = agents, inspector, changed
        self._search: Search | None = None
        self._hits: list[Hit] = []
        self._hit: Hit | None = None
        self._searching = False

    @property
    def state(self) -> str:
        if not self.query:
            return ""
        if self.in_text:
            place, total = self._inspector.view.match_place()
        else:
            place, total = self._hits.index(self._hit) + 1 if self._hit in self._hits else 0, len(self._hits)
        found = f"{place} of {total}" if place else words.plural(total, "match", "matches")
        return f"{found}, searching…" if self._searching else found

    def set(self, query: str) -> None:
        self.query, self._hit = query.strip(), None
        pattern = pattern_of(query) if self.query else None
        self._search = Search(query, self._inspector.around.read) if self.query and not self.in_text else None
        self._inspector.text.pattern = self._inspector.activity.pattern = pattern
        self._agents.pattern = None if self.in_text else pattern
        self._inspector.text.show_again()
        self._inspector.activity.repaint()
        self.catch_up()
        self._agents.repaint()

    def catch_up(self) -> None:
        """With the session as it is now."""
        self._narrow()
        if self._search and not self._searching:
            self._searching = True
            self._agents.run_worker(self._look_inside())

    def _narrow(self) -> None:
        session = self._agents.session
        self._hits = self._search.hits(session) if self._search and session else []
        where = {hit.agent: "" if hit.tab == "overview" else f"in {hit.tab}" for hit in reversed(self._hits)}
        self._agents.narrow(where if self._search else None)

    async def _look_inside(self) -> None:
        await asyncio.sleep(_TYPING_PAUSE)
        while (search := self._search) and (session := self._agents.session):
            done = await asyncio.to_thread(search.look_inside, session, self._a_while(search))
            self._narrow()
            if done and search is self._search and session is self._agents.session:
                break
            self._changed()
        self._searching = False
        self._changed()

    def _a_while(self, search: Search) -> Callable[[], bool]:
        deadline = time.monotonic() + _SLICE_SECONDS
        return lambda: search is self._search and time.monotonic() < deadline

    def go(self, direction: int, now: float) -> None:
        if self.in_text:
            self._inspector.view.next_match(direction)
        elif self._hits and (session := self._agents.session):
            place = self._hits.index(self._hit) if self._hit in self._hits else -1 if direction > 0 else 0
            hit = self._hit = self._hits[(place + direction) % len(self._hits)]
            self._agents.reveal(hit.agent)
            self._inspector.tab, self._inspector.step_is_open = hit.tab, False
            if hit.step is not None:
                self._inspector.open_step(session.agents[hit.agent], hit.step, now)
