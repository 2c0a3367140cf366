"""This module pairs the agents of two runs: under paired parents, of one type, by the likeness of their tasks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable

from agenttop.features.diff.likeness import most_alike, task_vectors
from agenttop.model.agent import Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import ReadBody

_Sides = tuple[Agent | None, Agent | None]


class Pair(Record, frozen=True, kw_only=True):
    """A pair is one agent in both runs. One side is None for an agent that came or went."""

    a: Agent | None
    b: Agent | None
    children: tuple[int, ...] = ()  # Indexes into the list of pairs.

    @property
    def agent(self) -> Agent:
        agent = self.b or self.a
        assert agent is not None
        return agent


def align(a: Session, b: Session, read: ReadBody) -> list[Pair]:
    """Return every agent of both runs once, parents first. The main conversations are the first pair."""
    queue: list[_Sides] = [(a.main, b.main)]
    pairs = []
    for old, new in queue:  # The queue grows meanwhile, since a chain can be too deep for recursion.
        old_children = a.children(old) if old else []
        new_children = b.children(new) if new else []
        first_child = len(queue)
        queue += _pair_siblings(old_children, new_children, read)
        pairs.append(Pair(a=old, b=new, children=tuple(range(first_child, len(queue)))))
    return pairs


def _pair_siblings(olds: list[Agent], news: list[Agent], read: ReadBody) -> list[_Sides]:
    """Return the pairs in the first run's order, and then the agents that only the second run has."""
    partners: dict[str, Agent] = {}
    news_by_type = _by_type(news)
    for name, olds_of_type in _by_type(olds).items():
        partners |= _partners_of_one_type(olds_of_type, news_by_type[name], read)
    taken = {new.id for new in partners.values()}
    sides: list[_Sides] = [(old, partners.get(old.id)) for old in olds]
    sides += [(None, new) for new in news if new.id not in taken]
    return sides


def _by_type(agents: list[Agent]) -> defaultdict[str | None, list[Agent]]:
    groups: defaultdict[str | None, list[Agent]] = defaultdict(list)
    for agent in agents:
        groups[agent.type].append(agent)
    return groups


def _partners_of_one_type(olds: list[Agent], news: list[Agent], read: ReadBody) -> dict[str, Agent]:
    """Return each old agent's partner by the old one's id. The surest evidence is tried first."""
    if len(olds) == len(news) == 1:
        return {olds[0].id: news[0]}
    matching = _Matching(olds, news)
    # A spawn that was refused and then repeated must leave its counterpart to the one that ran.
    matching.pair_equal(lambda agent: (agent.description, agent.prompt_digest, agent.ran))
    matching.pair_equal(lambda agent: (agent.description, agent.prompt_digest))
    matching.pair_alike(read)
    matching.pair_equal(lambda agent: agent.description)
    return matching.partners


class _Matching:
    """A matching pairs agents in rounds, each of which sees only those that are still unpaired."""

    def __init__(self, olds: list[Agent], news: list[Agent]) -> None:
        self.partners: dict[str, Agent] = {}
        self._everyone = [*olds, *news]
        self._olds = olds
        self._news = news

    def pair_equal(self, key: Callable[[Agent], Hashable]) -> None:
        """Pair the agents whose keys are equal, in spawn order."""
        waiting: dict[Hashable, list[Agent]] = defaultdict(list)
        for new in reversed(self._news):
            waiting[key(new)].append(new)
        for old in self._olds:
            equals = waiting.get(key(old))
            if equals:
                self.partners[old.id] = equals.pop()
        self._drop_paired()

    def pair_alike(self, read: ReadBody) -> None:
        """Pair the agents whose tasks have much the same words."""
        if not self._olds or not self._news:
            return
        vectors = task_vectors(self._everyone, read)
        old_vectors = [vectors[id(agent)] for agent in self._olds]
        new_vectors = [vectors[id(agent)] for agent in self._news]
        for old_index, new_index in most_alike(old_vectors, new_vectors).items():
            self.partners[self._olds[old_index].id] = self._news[new_index]
        self._drop_paired()

    def _drop_paired(self) -> None:
        taken = {new.id for new in self.partners.values()}
        self._olds = [old for old in self._olds if old.id not in self.partners]
        self._news = [new for new in self._news if new.id not in taken]
