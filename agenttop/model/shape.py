"""How a subtree is shaped, and what its nesting bought."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate, zip_longest
from operator import itemgetter
from statistics import median

from agenttop.model.agent import Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.usage import Spend

CHARACTERS_PER_TOKEN = 4
_PROMPT_LEVELS = 8
_OPEN = float("inf")


class SubtreeShape(Record, frozen=True, kw_only=True):
    """All but the prompts are about the agents below one."""

    width: int  # The most at once.
    length: int  # The most children of one parent that ran one after another.
    depth: int
    taken_in: int  # Input tokens that were new to them: not read from cache, nor sent before.
    handed_back: int  # An estimate, from the length of its children's answers.
    spend: Spend
    prompts: tuple[int | None, ...]  # Estimated tokens: its own prompt, then each level's median.


class _Parts(Record, frozen=True, kw_only=True):
    changes: list[tuple[float, int]]
    length: int
    depth: int
    prompts: list[list[int]]
    taken_in: int = 0


def ran(agents: Iterable[Agent]) -> list[Agent]:
    return [agent for agent in agents if agent.ran]


def span(agent: Agent) -> tuple[float, float]:
    return agent.started or 0.0, _OPEN if agent.ended is None else agent.ended


def shapes(session: Session, root: Agent) -> dict[str, SubtreeShape]:
    """For the root, and every agent below it that has children."""
    found: dict[str, SubtreeShape] = {}
    parts: dict[str, _Parts] = {}
    for agent in reversed(list(session.subtree(root))):
        own = [agent.prompt.size] if agent.prompt else []
        if not agent.children and agent is not root:
            parts[agent.id] = _Parts(changes=[], length=0, depth=0, prompts=[own])
            continue
        children = ran(session.children(agent))
        below = [parts.pop(child.id) for child in children]
        changes = [change for part in below for change in part.changes]
        for start, end in map(span, children):
            changes += ((start, 1), (max(end, start + 0.001), -1))
        changes.sort()
        levels = zip_longest(*(part.prompts[: _PROMPT_LEVELS - 1] for part in below), fillvalue=[])
        whole = parts[agent.id] = _Parts(
            changes=changes,
            length=max([_one_after_another(children), *(part.length for part in below)]),
            depth=max((part.depth + 1 for part in below), default=0),
            prompts=[own, *([size for sizes in level for size in sizes] for level in levels)],
            taken_in=sum(part.taken_in for part in below) + sum(map(_taken_in, children)),
        )
        if children or agent is root:
            spend = Spend.sum([child.subtree for child in children])
            found[agent.id] = SubtreeShape(
                width=max(accumulate(map(itemgetter(1), changes)), default=0),
                length=whole.length,
                depth=whole.depth,
                taken_in=whole.taken_in,
                handed_back=_tokens(sum(ref.size for child in children for ref in child.result)),
                spend=spend,
                prompts=tuple(_tokens(median(sizes)) if sizes else None for sizes in whole.prompts),
            )
    return found


def _taken_in(agent: Agent) -> int:
    """A cache that expired is written again, but nothing in it is new."""
    total = before = 0
    for request in agent.work.requests:
        if request.role == "turn" and request.context:
            total += max(0, min(request.context - before, request.tokens.prompt - request.tokens.cache_read))
            before = request.context
    return total


def _tokens(characters: float) -> int:
    return round(characters / CHARACTERS_PER_TOKEN)


def _one_after_another(children: list[Agent]) -> int:
    length, free_at = 0, float("-inf")
    for start, end in sorted(map(span, children), key=itemgetter(1)):
        if start >= free_at:
            length, free_at = length + 1, end
    return length
