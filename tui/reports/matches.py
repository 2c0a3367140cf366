"""`m`: a search's matches, in the order in which they were written."""

from __future__ import annotations

from functools import cache, partial

from agenttop.features.tree.search import Hit, Search
from agenttop.live.frame import Frame
from agenttop.model.agent import Agent
from agenttop.sessions.bodies import read_body, read_excerpt
from agenttop.text import words
from agenttop.text.items import Item, Place
from agenttop.text.lines import fit, joined, line
from agenttop.text.styled import Text
from agenttop.tui.reports.table import PageRequest
from agenttop.widgets.report_view import Listing, ReportPage
from agenttop.world import World

_CHARS_BEFORE = 16
_CHARS_AFTER = 200
_MOST_NAME_WIDTH = 32
_PLACE_WIDTH = 8


class MatchesReport:
    """Lists a search's matches. While the phrase stays the same, only new texts are searched."""

    def __init__(self, world: World, frame: Frame) -> None:
        self._zone = world.zone
        self._search = Search("", read_body)

    def page(self, request: PageRequest) -> ReportPage:
        phrase = request.report.phrase
        agents = request.session.agents
        if self._search.query != phrase:
            self._search = Search(phrase, read_body)
        self._search.look_inside(request.session, request.is_wanted)
        hits = sorted(self._search.hits(request.session), key=lambda hit: _written_at(agents[hit.agent], hit))
        title = joined([f'"{phrase}"', words.plural(len(hits), "match", "matches"), ("in time order", "muted")])
        items = [self._item(agents[hit.agent], hit) for hit in hits]
        return ReportPage(Listing(title=lambda _: title, items=items, empty=[line(("Nothing matches.", "muted"))]))

    def _item(self, agent: Agent, hit: Hit) -> Item:
        body = None
        if hit.step is not None:
            step = agent.work.steps[hit.step]
            body = step.body
            where = step.tool or step.kind
        elif hit.tab == "overview":
            where = "its row"
        else:
            where = hit.tab
        # The text is read only when its row is first drawn.
        excerpt = cache(partial(_words_around, self._search, agent, hit))
        pattern = self._search.pattern

        def draw(_: str, width: int) -> Text:
            when = (words.clock(_written_at(agent, hit), self._zone), "muted")
            name = fit(line(agent.description), min(_MOST_NAME_WIDTH, width // 4))
            place = fit(line((where, "strong")), _PLACE_WIDTH)
            return line(when, " ", name, " ", place, " ", line(excerpt()).highlighted(pattern, "match"))

        return Item(id=repr(hit), draw=draw, place=Place(agent=agent.id, tab=hit.tab, step=body))


def _written_at(agent: Agent, hit: Hit) -> float:
    if hit.step is not None:
        return agent.work.steps[hit.step].at
    if hit.tab == "result":
        return agent.ended or agent.work.last_at or 0.0
    return agent.started or 0.0


def _words_around(search: Search, agent: Agent, hit: Hit) -> str:
    """Return the first match with the words around it, or a summary if the match is in no text."""
    for text in map(read_body, search.texts_of(agent, hit)):
        if match := search.pattern.search(text):
            start = max(0, match.start() - _CHARS_BEFORE)
            excerpt = " ".join(text[start : match.end() + _CHARS_AFTER].split())
            return f"…{excerpt}" if start else excerpt
    if hit.step is not None:
        return agent.work.steps[hit.step].with_excerpts(read_excerpt).summary
    return " · ".join([agent.type or "", agent.status, *agent.work.models])
