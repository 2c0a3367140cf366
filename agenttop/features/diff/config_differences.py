"""What was set differently for a type in two runs, as their transcripts show it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from agenttop.features.findings.rules.common import by_cause
from agenttop.features.profile.misses import lifetime_of
from agenttop.model.agent import MAIN, Agent
from agenttop.model.profile import Preamble
from agenttop.model.record import Record
from agenttop.model.session import Session

What = Literal["model", "tools", "cacheTtl", "effort", "prompt"]
PreambleOf = Callable[[Agent], Preamble | None]

_SAMPLE = 24  # Of each type, so many agents' preambles are read from disk.


class ConfigDifference(Record, frozen=True, kw_only=True):
    """Each side has every value that the type's agents had."""

    type: str
    what: What
    a: tuple[str, ...]
    b: tuple[str, ...]


def changes(a: Session, b: Session, preamble: PreambleOf) -> tuple[list[ConfigDifference], list[What]]:
    """And what could not be compared for any type. What one run does not record is no change."""
    olds, news = (by_cause(run.agents.values(), _type_that_worked) for run in (a, b))
    found: list[ConfigDifference] = []
    compared: set[What] = set()
    for name in filter(news.__contains__, olds):
        before, after = (_preambles(agents[name], preamble) for agents in (olds, news))
        old, new = _settings(olds[name], before), _settings(news[name], after)
        sides = [(what, old[what], new[what]) for what in old if old[what] and new[what]]
        # Claude Code's own text is part of every system prompt, and the main conversation's has the folder in it.
        if before and after and a.version == b.version and (name != MAIN or a.cwd == b.cwd):
            compared.add("prompt")
            sides += _prompts(before, after, is_volatile=name == MAIN)
        sides += _instructions(olds[name], news[name])
        compared.update(what for what, _, _ in sides if what != "prompt")
        found += (ConfigDifference(type=name, what=what, a=one, b=other) for what, one, other in sides if one != other)
    every: tuple[What, ...] = ("model", "tools", "cacheTtl", "effort", "prompt")
    return found, [what for what in every if what not in compared]


_Sides = tuple[What, tuple[str, ...], tuple[str, ...]]


def _type_that_worked(agent: Agent) -> str | None:
    return agent.type if agent.own.requests else None


def _preambles(agents: Sequence[Agent], preamble: PreambleOf) -> list[Preamble]:
    """The shallowest first, since an agent at the depth limit has lost a tool."""
    return list(filter(None, map(preamble, sorted(agents, key=lambda agent: agent.depth)[:_SAMPLE])))


def _settings(agents: Sequence[Agent], preambles: Sequence[Preamble]) -> dict[What, tuple[str, ...]]:
    turns = [[request for request in agent.work.requests if request.role == "turn"] for agent in agents]
    values: dict[What, set[str | None]] = {
        "model": {request.model for its in turns for request in its},
        "tools": {name for each in preambles for name, _ in each.tools},
        "cacheTtl": {lifetime_of(its) for its in turns},
        "effort": {agent.work.effort for agent in agents},
    }
    if preambles and not values["tools"]:
        values["tools"] = {"none"}
    return {what: tuple(sorted(filter(None, its))) for what, its in values.items()}


def _prompts(before: Sequence[Preamble], after: Sequence[Preamble], is_volatile: bool) -> Iterator[_Sides]:
    """A text that varies by itself, with ids or dates, counts as changed only if its length did."""
    digests = [{each.system_digest for each in side} for side in (before, after)]
    old, new = ({each.system for each in side} for side in (before, after))
    if digests[0] & digests[1]:
        return
    if old.isdisjoint(new):
        yield "prompt", _lengths(old), _lengths(new)
    elif not is_volatile and len(digests[0]) == len(digests[1]) == 1:
        yield "prompt", _lengths(old), ("reworded",)


def _lengths(lengths: set[int]) -> tuple[str, ...]:
    least, most = min(lengths), max(lengths)
    return (f"{least:,} characters" if least == most else f"{least:,} to {most:,} characters",)


def _instructions(olds: Sequence[Agent], news: Sequence[Agent]) -> Iterator[_Sides]:
    old, new = ({agent.work.has_instructions for agent in side} - {None} for side in (olds, news))
    if len(old) == len(new) == 1:
        words = {True: ("with CLAUDE.md",), False: ("without CLAUDE.md",)}
        yield "prompt", words[True in old], words[True in new]
