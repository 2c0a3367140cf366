"""This module matches tasks that were worded anew, by the cosine of their words' TF-IDF vectors."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nsmallest
from typing import NamedTuple

from agenttop.model.agent import Agent
from agenttop.model.text import ReadBody

Vector = dict[str, float]  # A weight for each word stem.

_LEAST_COSINE = 0.2  # From here on, two tasks are the same one.
_PROMPT_CHARACTERS = 2000
_DESCRIPTION_WEIGHT = 2  # A description says what the task is. A prompt also says much that it is not.
_STEM_LETTERS = 5
_RAREST_STEMS = 12  # So many of a task's words look for its counterpart.
_PROPOSALS_PER_STEM = 40
_SHORTLIST_LENGTH = 6
_WORD = re.compile(r"[^\W\d_]{3,}|\d+")
_FILLER = frozenset(re.findall(r"\w+", "the and for with that this from into then are you your each all its not any"))


class _PossibleMatch(NamedTuple):
    """A possible match sorts before another if it is more alike, or else nearer in spawn order."""

    negative_cosine: float
    distance: int
    old_index: int
    new_index: int


def task_vectors(agents: Sequence[Agent], read: ReadBody) -> dict[int, Vector]:
    """Return a vector of length 1 for each agent's task, under the agent object's `id()`."""
    stems = {id(agent): _stems(agent, read) for agent in agents}
    tasks_with_stem = Counter(stem for task in stems.values() for stem in task)
    return {key: _unit_vector(task, tasks_with_stem, len(agents)) for key, task in stems.items()}


def most_alike(olds: Sequence[Vector], news: Sequence[Vector]) -> dict[int, int]:
    """Map indexes of `olds` to indexes of `news`, one to one, taking the most alike pairs first."""
    indexes_by_stem: dict[str, list[int]] = defaultdict(list)
    for new_index, new in enumerate(news):
        for stem in new:
            indexes_by_stem[stem].append(new_index)

    candidates = []
    for old_index, old in enumerate(olds):
        expected_index = old_index * len(news) // len(olds)
        for new_index in _shortlist(old, news, indexes_by_stem, expected_index):
            new = news[new_index]
            cosine = sum([old[stem] * new[stem] for stem in old.keys() & new.keys()])
            if cosine >= _LEAST_COSINE:
                candidates.append(_PossibleMatch(-round(cosine, 6), abs(old_index - new_index), old_index, new_index))

    matches: dict[int, int] = {}
    taken: set[int] = set()
    for candidate in sorted(candidates):
        if candidate.old_index not in matches and candidate.new_index not in taken:
            matches[candidate.old_index] = candidate.new_index
            taken.add(candidate.new_index)
    return matches


def _stems(agent: Agent, read: ReadBody) -> Vector:
    prompt = read(agent.prompt)[:_PROMPT_CHARACTERS] if agent.prompt else ""
    stems: Vector = {}
    for text, weight in ((prompt, 1), (agent.description, _DESCRIPTION_WEIGHT)):
        for word in _WORD.findall(text.lower()):
            if word.isdigit():
                stems[word] = weight
            elif word not in _FILLER:
                stems[word.removesuffix("s")[:_STEM_LETTERS]] = weight
    return stems


def _unit_vector(stems: Vector, tasks_with_stem: Counter[str], task_count: int) -> Vector:
    weights = {stem: weight * _rarity(tasks_with_stem[stem], task_count) for stem, weight in stems.items()}
    length = math.hypot(*weights.values())
    return {stem: weight / length for stem, weight in weights.items()}


def _rarity(tasks_with_stem: int, task_count: int) -> float:
    """A word counts most if just two tasks have it. In all of them it is a template, and in one it is mere wording."""
    if tasks_with_stem == 1:
        return math.log((task_count + 1) / 2) / 2
    return math.log((task_count + 1) / tasks_with_stem)


def _shortlist(old: Vector, news: Sequence[Vector], indexes_by_stem: dict[str, list[int]], near: int) -> list[int]:
    """Each word proposes a few of the tasks that use it, the nearest in spawn order, so the work stays linear."""
    scores: dict[int, float] = defaultdict(float)
    shared_stems = [stem for stem in old if stem in indexes_by_stem]
    for stem in nsmallest(_RAREST_STEMS, shared_stems, key=lambda stem: len(indexes_by_stem[stem])):
        indexes = indexes_by_stem[stem]
        centred = bisect_left(indexes, near) - _PROPOSALS_PER_STEM // 2
        start = max(0, min(centred, len(indexes) - _PROPOSALS_PER_STEM))
        for index in indexes[start : start + _PROPOSALS_PER_STEM]:
            scores[index] += old[stem] * news[index][stem]
    return nsmallest(_SHORTLIST_LENGTH, scores, key=lambda index: (-round(scores[index], 6), abs(index - near)))
