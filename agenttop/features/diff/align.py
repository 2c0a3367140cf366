"""Pairs the agents of two runs: under paired parents, of one type, by the likeness of their tasks."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from heapq import nsmallest

from agenttop.model.agent import Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import ReadBody

_ALIKE = 0.2  # The least cosine at which two tasks are the same one, worded anew.
_PROMPT_CHARACTERS = 2000
_LABEL_WEIGHT = 2  # A description says what the task is. A prompt also says much that it is not.
_RAREST = 12  # So many of a task's words look for its counterpart.
_PROPOSALS = 40
_SHORTLIST = 6
_WORD = re.compile(r"[^\W\d_]{3,}|\d+")
_FILLER = frozenset(re.findall(r"\w+", "the and for with that this from into then are you your each all its not any"))

_Vector = dict[str, float]


class Pair(Record, frozen=True, kw_only=True):
    """One side is None for an agent that came or went."""

    a: Agent | None
    b: Agent | None
    children: tuple[int, ...] = ()  # Places in the list of pairs.

    @property
    def agent(self) -> Agent:
        agent = self.b or self.a
        assert agent is not None
        return agent


def align(a: Session, b: Session, read: ReadBody) -> list[Pair]:
    """Every agent of both runs once, parents first. The main conversations are the first pair."""
    sides: list[tuple[Agent | None, Agent | None]] = [(a.main, b.main)]
    pairs = []
    for old, new in sides:  # It grows meanwhile, since a chain can be deeper than the stack.
        first = len(sides)
        sides += _siblings(a.children(old) if old else [], b.children(new) if new else [], read)
        pairs.append(Pair(a=old, b=new, children=tuple(range(first, len(sides)))))
    return pairs


def _siblings(olds: list[Agent], news: list[Agent], read: ReadBody) -> list[tuple[Agent | None, Agent | None]]:
    """In the first run's order, then those that came."""
    kinds: dict[str | None, tuple[list[Agent], list[Agent]]] = defaultdict(lambda: ([], []))
    for side, agents in enumerate((olds, news)):
        for agent in agents:
            kinds[agent.type][side].append(agent)
    partners = {old.id: new for kind in kinds.values() for old, new in _of_one_type(*kind, read)}
    taken = {new.id for new in partners.values()}
    return [*((old, partners.get(old.id)) for old in olds), *((None, new) for new in news if new.id not in taken)]


def _of_one_type(olds: list[Agent], news: list[Agent], read: ReadBody) -> Iterator[tuple[Agent, Agent]]:
    if len(olds) == len(news) == 1:
        yield olds[0], news[0]
        return
    everyone = [*olds, *news]
    keys: tuple[Callable[[Agent], Hashable], ...] = (
        # A spawn that was refused and then repeated must leave its counterpart to the one that ran.
        lambda agent: (agent.description, agent.prompt_digest, agent.ran),
        lambda agent: (agent.description, agent.prompt_digest),
    )
    for key in keys:
        same, olds, news = _equal(olds, news, key)
        yield from same
    if olds and news:
        stems = {id(agent): _stems(agent, read) for agent in everyone}
        users = Counter(stem for its in stems.values() for stem in its)
        vectors = ([_vector(stems[id(agent)], users, len(everyone)) for agent in side] for side in (olds, news))
        alike = dict(_most_alike(*vectors))
        yield from ((olds[old], news[new]) for old, new in alike.items())
        taken = set(alike.values())
        olds = [agent for place, agent in enumerate(olds) if place not in alike]
        news = [agent for place, agent in enumerate(news) if place not in taken]
        yield from _equal(olds, news, lambda agent: agent.description)[0]


def _equal(
    olds: list[Agent], news: list[Agent], key: Callable[[Agent], Hashable]
) -> tuple[list[tuple[Agent, Agent]], list[Agent], list[Agent]]:
    """Those with equal keys, paired in order, and the rest of each side."""
    waiting: dict[Hashable, list[Agent]] = defaultdict(list)
    for new in reversed(news):
        waiting[key(new)].append(new)
    partners = {old.id: same.pop() for old in olds if (same := waiting.get(key(old)))}
    taken = {new.id for new in partners.values()}
    return (
        [(old, partners[old.id]) for old in olds if old.id in partners],
        [old for old in olds if old.id not in partners],
        [new for new in news if new.id not in taken],
    )


def _stems(agent: Agent, read: ReadBody) -> _Vector:
    prompt = read(agent.prompt)[:_PROMPT_CHARACTERS] if agent.prompt else ""
    return {
        word if word.isdigit() else word.removesuffix("s")[:5]: weight
        for text, weight in ((prompt, 1), (agent.description, _LABEL_WEIGHT))
        for word in _WORD.findall(text.lower())
        if word not in _FILLER
    }


def _vector(stems: _Vector, users: Counter[str], tasks: int) -> _Vector:
    """Of length 1. A word counts most if just two tasks have it: all share a template, and one alone is wording."""
    weights = {
        stem: weight * (math.log((tasks + 1) / users[stem]) if users[stem] > 1 else math.log((tasks + 1) / 2) / 2)
        for stem, weight in stems.items()
    }
    length = math.hypot(*weights.values())
    return {stem: weight / length for stem, weight in weights.items()}


def _most_alike(olds: Sequence[_Vector], news: Sequence[_Vector]) -> Iterator[tuple[int, int]]:
    """Places in the two lists, the likest pair first. Of equally alike ones, those nearest in spawn order."""
    users: dict[str, list[int]] = defaultdict(list)
    for place, vector in enumerate(news):
        for stem in vector:
            users[stem].append(place)
    scored = []
    for old, vector in enumerate(olds):
        for place in _shortlist(vector, news, users, old * len(news) // len(olds)):
            likeness = sum([vector[stem] * news[place][stem] for stem in vector.keys() & news[place].keys()])
            if likeness >= _ALIKE:
                scored.append((-round(likeness, 6), abs(old - place), old, place))
    free_olds, free_news = set(range(len(olds))), set(range(len(news)))
    for *_, old, place in sorted(scored):
        if old in free_olds and place in free_news:
            free_olds.remove(old)
            free_news.remove(place)
            yield old, place


def _shortlist(vector: _Vector, news: Sequence[_Vector], users: dict[str, list[int]], near: int) -> list[int]:
    """Each word proposes a few of those that use it, the nearest in spawn order, so the work stays linear."""
    hints: dict[int, float] = defaultdict(float)
    for stem in nsmallest(_RAREST, filter(users.__contains__, vector), key=lambda stem: len(users[stem])):
        places = users[stem]
        start = max(0, min(bisect_left(places, near) - _PROPOSALS // 2, len(places) - _PROPOSALS))
        for place in places[start : start + _PROPOSALS]:
            hints[place] += vector[stem] * news[place][stem]
    return nsmallest(_SHORTLIST, hints, key=lambda place: (-round(hints[place], 6), abs(place - near)))
