"""This module measures how a subtree is shaped, and what its nesting bought."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate, zip_longest
from operator import itemgetter
from statistics import median

from agenttop.model.agent import Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.token_sizes import CHARACTERS_PER_TOKEN
from agenttop.model.usage import Spend

_PROMPT_LEVELS = 8  # Prompt sizes are kept for so many levels.
_OPEN = float("inf")  # This is the end of an agent that has not ended.
_SHORTEST_SECONDS = 0.001  # An agent that ended as it began still counts as having run.


class SubtreeShape(Record, frozen=True, kw_only=True):
    """A shape describes the agents below one agent. Only `prompts` includes that agent itself."""

    width: int  # The most agents that ran at once.
    length: int  # The most children of one parent that ran one after another.
    depth: int  # How many levels there are.
    taken_in: int  # Input tokens that were new to them: not read from cache, nor sent before.
    handed_back: int  # The tokens of its children's answers, estimated from their length.
    spend: Spend
    prompts: tuple[int | None, ...]  # Estimated tokens: its own prompt, then each level's median.


class _Measures(Record, frozen=True, kw_only=True):
    """This is what a subtree passes up to its parent, so that each agent is visited once."""

    changes: list[tuple[float, int]]  # Each time has 1 where an agent began, or -1 where one ended.
    length: int
    depth: int
    prompts: list[list[int]]  # The prompts' sizes at each level, in characters.
    taken_in: int = 0


def ran(agents: Iterable[Agent]) -> list[Agent]:
    return [agent for agent in agents if agent.ran]


def span(agent: Agent) -> tuple[float, float]:
    """Return when an agent began and ended. The end is infinite while it runs."""
    return agent.started or 0.0, _OPEN if agent.ended is None else agent.ended


def shapes(session: Session, root: Agent) -> dict[str, SubtreeShape]:
    """Return the shapes of the root and of every agent below it that has children, by id."""
    found: dict[str, SubtreeShape] = {}
    measured: dict[str, _Measures] = {}
    for agent in reversed(list(session.subtree(root))):  # Children come before their parents.
        if not agent.children and agent is not root:
            measured[agent.id] = _Measures(changes=[], length=0, depth=0, prompts=[_prompt_sizes(agent)])
            continue
        children = ran(session.children(agent))
        below = [measured.pop(child.id) for child in children]
        measured[agent.id] = _measure(agent, children, below)
        if children or agent is root:
            found[agent.id] = _shape(measured[agent.id], children)
    return found


def _prompt_sizes(agent: Agent) -> list[int]:
    return [agent.prompt.size] if agent.prompt else []


def _measure(agent: Agent, children: list[Agent], below: list[_Measures]) -> _Measures:
    """Combine the measures of the children's subtrees with the children themselves."""
    changes = [change for subtree in below for change in subtree.changes]
    for start, end in map(span, children):
        changes.append((start, 1))
        changes.append((max(end, start + _SHORTEST_SECONDS), -1))
    changes.sort()
    prompts = [_prompt_sizes(agent)]
    for level in zip_longest(*(subtree.prompts[: _PROMPT_LEVELS - 1] for subtree in below), fillvalue=[]):
        prompts.append([size for sizes in level for size in sizes])
    return _Measures(
        changes=changes,
        length=max([_one_after_another(children), *(subtree.length for subtree in below)]),
        depth=max((subtree.depth + 1 for subtree in below), default=0),
        prompts=prompts,
        taken_in=sum(subtree.taken_in for subtree in below) + sum(map(_taken_in, children)),
    )


def _shape(measures: _Measures, children: list[Agent]) -> SubtreeShape:
    running_counts = accumulate(change for _, change in measures.changes)
    return SubtreeShape(
        width=max(running_counts, default=0),
        length=measures.length,
        depth=measures.depth,
        taken_in=measures.taken_in,
        handed_back=_tokens(sum(answer.size for child in children for answer in child.result)),
        spend=Spend.sum([child.subtree for child in children]),
        prompts=tuple(_tokens(median(sizes)) if sizes else None for sizes in measures.prompts),
    )


def _taken_in(agent: Agent) -> int:
    """Count the input tokens that were new to an agent. An expired cache is written again, but is not new."""
    total = 0
    previous_context = 0
    for request in agent.work.requests:
        if request.role == "turn" and request.context:
            growth = request.context - previous_context
            uncached = request.tokens.prompt - request.tokens.cache_read
            total += max(0, min(growth, uncached))
            previous_context = request.context
    return total


def _tokens(characters: float) -> int:
    return round(characters / CHARACTERS_PER_TOKEN)


def _one_after_another(children: list[Agent]) -> int:
    """Return the most children that ran without overlapping, by always taking the one that ends first."""
    length = 0
    free_at = float("-inf")
    for start, end in sorted(map(span, children), key=itemgetter(1)):
        if start >= free_at:
            length += 1
            free_at = end
    return length
