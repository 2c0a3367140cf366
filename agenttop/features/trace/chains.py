"""This module joins a phrase's arrivals into chains, the ways that it took through a session.

A trace has three steps: `mentions` finds the phrase, `links` says how each agent got it, and this module follows
those links.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from agenttop.features.trace.links import Arrival, Links
from agenttop.features.trace.mentions import Mention, Mentions
from agenttop.features.trace.phrase import Phrase
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import ReadBody, Sift


class Hop(Record, frozen=True):
    """An agent got the phrase, and then said it."""

    arrival: Arrival
    said: Mention | None  # This is None where nobody repeated the phrase at all.


Chain = tuple[Hop, ...]  # The first hop is at the origin.


class Trace(Record, frozen=True, kw_only=True):
    """A trace is all that is known of one phrase's way through a session."""

    chains: list[Chain]  # The one that reaches highest in the tree comes first.
    not_repeated: list[Arrival]  # These are the first arrivals of the agents that are in no chain.


class Tracer:
    """A tracer follows one phrase, and reuses its work from frame to frame."""

    def __init__(self, phrase: Phrase, sift: Sift, read: ReadBody) -> None:
        self.phrase = phrase
        self._read = read
        self._mentions = Mentions(phrase, sift)
        self._last_inputs: object = None
        self._last_trace = Trace(chains=[], not_repeated=[])

    def trace(self, session: Session, go_on: Callable[[], bool] = lambda: True) -> Trace:
        """Return the phrase's trace, or an empty one if `go_on` says to give up."""
        mentions = {}
        for agent in session.agents.values():
            if not go_on():
                return Trace(chains=[], not_repeated=[])
            mentions[agent.id] = self._mentions.of(agent)
        if not any(mentions.values()):
            mentions = {agent.id: self._mentions.in_copy(agent) for agent in session.agents.values()}
        spawns = [(agent.parent, agent.call_id) for agent in session.agents.values()]
        inputs = (mentions, spawns)
        if inputs != self._last_inputs:
            links = Links(session, mentions, self.phrase, self._read)
            arrivals = {agent.id: links.arrivals(agent) for agent in session.agents.values()}
            self._last_trace = _ChainBuilder(session, mentions, arrivals).trace()
            self._last_inputs = inputs
        return self._last_trace


class _Handover(NamedTuple):
    """One agent sent the phrase to another, which repeated it."""

    sender: str
    sent_index: int  # This is an index among the sender's entries.
    arrival: Arrival


_index = attrgetter("index")
_sent_index = attrgetter("sent_index")


class _ChainBuilder:
    """Every arrival is on a chain, and starts at most one: all the paths between them would be too many.

    Backwards, a chain follows the first way by which each sender got the phrase. Forwards, it climbs the tree.
    """

    def __init__(
        self, session: Session, mentions: dict[str, list[Mention]], arrivals: dict[str, list[Arrival]]
    ) -> None:
        self._agents = session.agents
        self._arrivals = arrivals
        self._said: dict[str, list[Mention]] = {}
        for agent_id, agent_mentions in mentions.items():
            self._said[agent_id] = [mention for mention in agent_mentions if mention.is_said]
        self._all_arrivals = [arrival for agent_arrivals in arrivals.values() for arrival in agent_arrivals]
        self._repeated = [arrival for arrival in self._all_arrivals if self._last_said(arrival)]
        # These two hold each sender's handovers, in the order in which it sent them.
        self._handovers: dict[str, list[_Handover]] = {}
        self._upward_handovers: dict[str, list[_Handover]] = {}
        self._index_handovers()

    def _index_handovers(self) -> None:
        handovers = [
            _Handover(arrival.sent.agent, arrival.sent.index, arrival) for arrival in self._repeated if arrival.sent
        ]
        for handover in sorted(handovers, key=_sent_index):
            self._handovers.setdefault(handover.sender, []).append(handover)
            if self._agents[handover.arrival.agent].depth < self._agents[handover.sender].depth:
                self._upward_handovers.setdefault(handover.sender, []).append(handover)

    def trace(self) -> Trace:
        chains = self._repeating_chains()
        if not chains:
            origins = [arrival for arrival in self._all_arrivals if not arrival.sent]
            chains = [(Hop(origin, said=None),) for origin in origins]
        chains.sort(key=self._rank)
        in_a_chain = {hop.arrival.agent for chain in chains for hop in chain}
        first_arrivals = [arrivals[0] for arrivals in self._arrivals.values() if arrivals]
        not_repeated = [arrival for arrival in first_arrivals if arrival.agent not in in_a_chain]
        return Trace(chains=chains, not_repeated=not_repeated)

    def _repeating_chains(self) -> list[Chain]:
        """Make a chain for each repeated arrival that is not itself the source of another."""
        sources = {id(self._source(arrival.sent)) for arrival in self._repeated if arrival.sent}
        chains = []
        for arrival in self._repeated:
            if id(arrival) in sources:
                continue
            if path := self._path_from_origin(arrival):
                self._extend_forwards(path)
                chains.append(self._hops(path))
        return chains

    def _rank(self, chain: Chain) -> tuple[int, float, int]:
        """Sort by how high a chain reaches, then by when it began, then by its length."""
        least_depth = min([self._agents[hop.arrival.agent].depth for hop in chain])
        return least_depth, chain[0].arrival.got.entry.at, len(chain)

    def _path_from_origin(self, end: Arrival) -> list[Arrival]:
        """Return the arrivals that lead to this one, or none if no origin does, as where times are damaged."""
        path = [end]
        while sent := path[-1].sent:
            source = self._source(sent)
            if source is None or source in path:
                return []
            path.append(source)
        return path[::-1]

    def _source(self, sent: Mention) -> Arrival | None:
        """Return the first way by which the sender got the phrase, of those that it still had."""
        for arrival in self._arrivals[sent.agent]:
            if arrival.is_held_at(sent.index):
                return arrival
        return None

    def _extend_forwards(self, path: list[Arrival]) -> None:
        """Follow the phrase up the tree. An origin that sent it to nobody above first takes one step elsewhere."""
        if len(path) == 1 and not _next_arrival(self._upward_handovers, path[0]):
            elsewhere = _next_arrival(self._handovers, path[0])
            if elsewhere:
                path.append(elsewhere)
        while above := _next_arrival(self._upward_handovers, path[-1]):
            path.append(above)

    def _hops(self, path: list[Arrival]) -> Chain:
        """Pair each arrival with the words by which its agent passed the phrase on."""
        said = [receiver.sent for receiver in path[1:]]
        said.append(self._last_said(path[-1]))
        return tuple(map(Hop, path, said))

    def _last_said(self, arrival: Arrival) -> Mention | None:
        """Return the agent's last use of the phrase while it had it from this arrival."""
        said = self._said[arrival.agent]
        end = bisect_left(said, arrival.held_until, key=_index)
        if end and said[end - 1].index >= arrival.index:
            return said[end - 1]
        return None


def _next_arrival(by_sender: dict[str, list[_Handover]], arrival: Arrival) -> Arrival | None:
    """Return where the agent first sent the phrase after this arrival, unless a rewind had taken it away by then."""
    handovers = by_sender.get(arrival.agent, [])
    position = bisect_left(handovers, arrival.index, key=_sent_index)
    if position < len(handovers) and arrival.is_held_at(handovers[position].sent_index):
        return handovers[position].arrival
    return None
