"""This module finds what was set differently for a type in two runs, as their transcripts show it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, get_args

from agenttop.features.findings.rules.common import by_cause
from agenttop.features.profile.misses import lifetime_of
from agenttop.model.agent import MAIN, Agent
from agenttop.model.profile import Preamble
from agenttop.model.record import Record
from agenttop.model.session import Session

Setting = Literal["model", "tools", "cacheTtl", "effort", "prompt"]
PreambleOf = Callable[[Agent], Preamble | None]

_MOST_PREAMBLES = 24  # Of each type, so many agents' preambles are read from disk.


class ConfigDifference(Record, frozen=True, kw_only=True):
    """One setting of one type differs. Each side has every value that the type's agents had."""

    type: str
    what: Setting
    a: tuple[str, ...]
    b: tuple[str, ...]


def config_differences(a: Session, b: Session, preamble_of: PreambleOf) -> tuple[list[ConfigDifference], list[Setting]]:
    """Return the differences, and the settings that could not be compared for any type.

    What one run does not record is no difference.
    """
    olds = by_cause(a.agents.values(), _type_that_worked)
    news = by_cause(b.agents.values(), _type_that_worked)
    differences: list[ConfigDifference] = []
    compared: set[Setting] = set()
    for name in olds:
        if name not in news:
            continue
        old_preambles = _preambles(olds[name], preamble_of)
        new_preambles = _preambles(news[name], preamble_of)
        new_values = _values(news[name], new_preambles)
        for setting, old in _values(olds[name], old_preambles).items():
            new = new_values[setting]
            if old and new:
                compared.add(setting)
                if old != new:
                    differences.append(ConfigDifference(type=name, what=setting, a=old, b=new))
        if old_preambles and new_preambles and _prompts_are_comparable(a, b, name):
            compared.add("prompt")
            differences += _system_prompt_difference(name, old_preambles, new_preambles)
        differences += _instructions_difference(name, olds[name], news[name])
    return differences, [setting for setting in get_args(Setting) if setting not in compared]


def _type_that_worked(agent: Agent) -> str | None:
    return agent.type if agent.own.requests else None


def _prompts_are_comparable(a: Session, b: Session, name: str) -> bool:
    """Claude Code's own text is part of every system prompt, and the main conversation's has the folder in it."""
    return a.version == b.version and (name != MAIN or a.cwd == b.cwd)


def _preambles(agents: Sequence[Agent], preamble_of: PreambleOf) -> list[Preamble]:
    """Return the preambles of the shallowest agents, since an agent at the depth limit has lost a tool."""
    shallowest = sorted(agents, key=lambda agent: agent.depth)[:_MOST_PREAMBLES]
    return [preamble for preamble in map(preamble_of, shallowest) if preamble]


def _values(agents: Sequence[Agent], preambles: Sequence[Preamble]) -> dict[Setting, tuple[str, ...]]:
    """Return every value that these agents had for each setting but the prompt."""
    tools: set[str | None] = {name for preamble in preambles for name, _ in preamble.tools}
    if preambles and not tools:
        tools = {"none"}
    values: dict[Setting, set[str | None]] = {
        "model": {request.model for agent in agents for request in agent.work.requests if request.role == "turn"},
        "tools": tools,
        "cacheTtl": {lifetime_of(agent.work.requests) for agent in agents},
        "effort": {agent.work.effort for agent in agents},
    }
    return {setting: tuple(sorted(filter(None, seen))) for setting, seen in values.items()}


def _system_prompt_difference(name: str, olds: list[Preamble], news: list[Preamble]) -> Iterator[ConfigDifference]:
    """A text that varies by itself, with ids or dates, counts as changed only if its length did."""
    old_digests = {preamble.system_digest for preamble in olds}
    new_digests = {preamble.system_digest for preamble in news}
    if old_digests & new_digests:
        return
    old_lengths = {preamble.system for preamble in olds}
    new_lengths = {preamble.system for preamble in news}
    varies_by_itself = name == MAIN or len(old_digests) > 1 or len(new_digests) > 1
    if old_lengths.isdisjoint(new_lengths):
        yield _prompt_difference(name, _length_words(old_lengths), _length_words(new_lengths))
    elif not varies_by_itself:
        yield _prompt_difference(name, _length_words(old_lengths), "reworded")


def _length_words(lengths: set[int]) -> str:
    if len(lengths) == 1:
        return f"{min(lengths):,} characters"
    return f"{min(lengths):,} to {max(lengths):,} characters"


def _instructions_difference(name: str, olds: Sequence[Agent], news: Sequence[Agent]) -> Iterator[ConfigDifference]:
    old = {agent.work.has_instructions for agent in olds} - {None}
    new = {agent.work.has_instructions for agent in news} - {None}
    if old == {True} and new == {False}:
        yield _prompt_difference(name, "with CLAUDE.md", "without CLAUDE.md")
    elif old == {False} and new == {True}:
        yield _prompt_difference(name, "without CLAUDE.md", "with CLAUDE.md")


def _prompt_difference(name: str, old: str, new: str) -> ConfigDifference:
    return ConfigDifference(type=name, what="prompt", a=(old,), b=(new,))
