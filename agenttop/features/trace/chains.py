"""The ways that a phrase took through a session."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable

from agenttop.features.trace.links import Arrival, Links
from agenttop.features.trace.mentions import Mention, Mentions
from agenttop.features.trace.phrase import Phrase
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import ReadBody, Sift


class Hop(Record, frozen=True):
    """An agent got the phrase, and then said it."""

    arrival: Arrival
    said: Mention | None  # None where nobody repeated it at all.


Chain = tuple[Hop, ...]  # The first is at the origin.


class Trace(Record, frozen=True, kw_only=True):
    chains: list[Chain]  # The one that reaches highest first.
    only_got: list[Arrival]  # Of each agent that got it and is in no chain.


class Tracer:
    """Of one phrase, from frame to frame."""

    def __init__(self, phrase: Phrase, sift: Sift, read: ReadBody) -> None:
        self.phrase, self._read, self._mentions = phrase, read, Mentions(phrase, sift)
        self._last: tuple[object, Trace] | None = None

    def trace(self, session: Session, go_on: Callable[[], bool] = lambda: True) -> Trace:
        """Empty, if `go_on` says to give up."""
        mentions = {}
        for agent in session.agents.values():
            if not go_on():
                return Trace(chains=[], only_got=[])
            mentions[agent.id] = self._mentions.of(agent)
        if not any(mentions.values()):
            mentions = {key: self._mentions.in_copy(agent) for key, agent in session.agents.items()}
        basis = mentions, [(agent.parent, agent.call_id) for agent in session.agents.values()]
        if self._last is None or self._last[0] != basis:
            links = Links(session, mentions, self.phrase, self._read)
            arrivals = {key: links.arrivals(agent) for key, agent in session.agents.items()}
            self._last = basis, _Routes(session, mentions, arrivals).trace()
        return self._last[1]


class _Routes:
    """Every arrival is on a chain, and starts at most one: all the paths between them would be too many.

    Backwards, a chain follows the first way by which each sender got the phrase. Forwards, it climbs.
    """

    def __init__(
        self, session: Session, mentions: dict[str, list[Mention]], arrivals: dict[str, list[Arrival]]
    ) -> None:
        self._agents, self._arrivals = session.agents, arrivals
        self._said = {key: [each for each in its if each.is_said] for key, its in mentions.items()}
        self._first = {key: its[0] for key, its in arrivals.items() if its}
        self._repeated = [each for its in arrivals.values() for each in its if self._said_after(each)]
        self._onward: dict[str, list[tuple[int, Arrival]]] = {}  # By sender, with where it sent it.
        self._upward: dict[str, list[tuple[int, Arrival]]] = {}
        for index, each in sorted(((a.sent.index, a) for a in self._repeated if a.sent), key=_index):
            sender = each.sent.agent if each.sent else ""
            self._onward.setdefault(sender, []).append((index, each))
            if self._agents[each.agent].depth < self._agents[sender].depth:
                self._upward.setdefault(sender, []).append((index, each))

    def trace(self) -> Trace:
        passed_on = {id(self._source(each.sent)) for each in self._repeated if each.sent}
        ends = (each for each in self._repeated if id(each) not in passed_on)
        chains = [self._hops(path) for end in ends if (path := self._back(end))]
        if not chains:
            chains = [(Hop(each, None),) for its in self._arrivals.values() for each in its if not each.sent]
        chains.sort(key=self._rank)
        on_one = {hop.arrival.agent for chain in chains for hop in chain}
        return Trace(chains=chains, only_got=[each for key, each in self._first.items() if key not in on_one])

    def _rank(self, chain: Chain) -> tuple[int, float, int]:
        return min([self._agents[hop.arrival.agent].depth for hop in chain]), chain[0].arrival.got.entry.at, len(chain)

    def _back(self, end: Arrival) -> list[Arrival]:
        """Empty if it leads to no origin, as in files whose times are damaged."""
        path = [end]
        while sent := path[-1].sent:
            source = self._source(sent)
            if source is None or source in path:
                return []
            path.append(source)
        return path[::-1]

    def _source(self, sent: Mention) -> Arrival | None:
        """Return the first way by which the sender got the phrase, of those that it still had."""
        return next((each for each in self._arrivals[sent.agent] if each.is_held_at(sent.index)), None)

    def _hops(self, path: list[Arrival]) -> Chain:
        if len(path) == 1 and not _next(self._upward, path[0]) and (down := _next(self._onward, path[0])):
            path.append(down)
        while up := _next(self._upward, path[-1]):
            path.append(up)
        said = [*(each.sent for each in path[1:]), self._said_after(path[-1])]
        return tuple(map(Hop, path, said))

    def _said_after(self, arrival: Arrival) -> Mention | None:
        """Its last word on the matter."""
        said = reversed(self._said[arrival.agent])
        last = next((each for each in said if arrival.is_held_at(each.index)), None)
        return last if last and last.index >= arrival.index else None


def _next(sendings: dict[str, list[tuple[int, Arrival]]], arrival: Arrival) -> Arrival | None:
    its = sendings.get(arrival.agent, [])
    place = bisect_left(its, arrival.index, key=_index)
    return its[place][1] if place < len(its) and arrival.is_held_at(its[place][0]) else None


def _index(sending: tuple[int, Arrival]) -> int:
    return sending[0]
