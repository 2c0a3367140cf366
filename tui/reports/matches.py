"""`m`: a search's matches, in the order in which they were written."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from agenttop.features.tree.search import Hit, Search
from agenttop.live.frame import Frame
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.sessions.bodies import read_body, read_excerpt
from agenttop.text import words
from agenttop.text.items import Item, Place
from agenttop.text.lines import fit, joined, line
from agenttop.text.styled import Text
from agenttop.widgets.report_view import Listing, ReportPage
from agenttop.widgets.view_state import OpenReport
from agenttop.world import World

_BEFORE, _AFTER = 16, 200  # Characters.


class MatchesReport:
    def __init__(self, world: World, frame: Frame, session: Session) -> None:
        self._zone, self._search = world.zone, Search("", read_body)

    def __call__(self, frame: Frame, session: Session, report: OpenReport, is_wanted: Callable[[], bool]) -> ReportPage:
        if self._search.query != report.phrase:
            self._search = Search(report.phrase, read_body)
        self._search.look_inside(session, is_wanted)
        hits = sorted(
            ((_time(session.agents[hit.agent], hit), hit) for hit in self._search.hits(session)),
            key=lambda pair: pair[0],
        )
        title = joined([f'"{report.phrase}"', words.plural(len(hits), "match", "matches"), ("in time order", "muted")])
        items = [self._item(session.agents[hit.agent], hit, at) for at, hit in hits]
        return ReportPage(Listing(title=lambda _: title, items=items, empty=[line(("Nothing matches.", "muted"))]))

    def _item(self, agent: Agent, hit: Hit, at: float) -> Item:
        step = None if hit.step is None else agent.work.steps[hit.step]
        where = (step.tool or step.kind) if step else "its row" if hit.tab == "overview" else hit.tab
        found, pattern = cache(partial(_words_around, self._search, agent, hit)), self._search.pattern

        def draw(_: str, width: int) -> Text:
            name = fit(line(agent.description), min(32, width // 4))
            start = line((words.clock(at, self._zone), "muted"), " ", name, " ", fit(line((where, "strong")), 8), " ")
            return line(start, line(found()).highlighted(pattern, "match"))

        return Item(id=repr(hit), draw=draw, place=Place(agent=agent.id, tab=hit.tab, step=step.body if step else None))


def _time(agent: Agent, hit: Hit) -> float:
    if hit.step is not None:
        return agent.work.steps[hit.step].at
    return (agent.ended or agent.work.last_at if hit.tab == "result" else agent.started) or 0.0


def _words_around(search: Search, agent: Agent, hit: Hit) -> str:
    for text in map(read_body, search.texts_of(agent, hit)):
        if match := search.pattern.search(text):
            start = max(0, match.start() - _BEFORE)
            return "…" * bool(start) + " ".join(text[start : match.end() + _AFTER].split())
    if hit.step is not None:
        return agent.work.steps[hit.step].in_words(read_excerpt).summary
    return " · ".join([agent.type or "", agent.status, *agent.work.models])
