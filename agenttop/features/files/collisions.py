"""This module finds the files that agents changed while they were at work at once. It needs no agent's entries."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from agenttop.model.agent import Agent
from agenttop.model.entry import Entry
from agenttop.model.session import Session
from agenttop.model.shape import span


class EditSpell(NamedTuple):
    """This is a spell of an agent's work in which it changed a file, with the first call that did."""

    start: float
    end: float
    agent: Agent
    call: Entry


def collisions(session: Session, agents: Iterable[Agent]) -> dict[str, list[EditSpell]]:
    """Return, by path, the spells that overlap another. An agent does not collide with those above it."""

    @cache
    def lineage(agent_id: str) -> set[str]:
        return {ancestor.id for ancestor in session.path_to(session.agents[agent_id])}

    def collide(earlier: EditSpell, later: EditSpell) -> bool:
        if later.start >= earlier.end:
            return False
        if earlier.call.call == later.call.call:  # Two transcripts hold the same call.
            return False
        return earlier.agent.id not in lineage(later.agent.id) and later.agent.id not in lineage(earlier.agent.id)

    by_path = {}
    for path, spells in _spells_by_path(agents).items():
        if colliding := _colliding(spells, collide):
            by_path[path] = sorted(colliding, key=lambda spell: spell.call.at)
    return by_path


def agents_of(spells: Iterable[EditSpell]) -> list[Agent]:
    """Return each of the spells' agents once."""
    return list({spell.agent.id: spell.agent for spell in spells}.values())


def _spells_by_path(agents: Iterable[Agent]) -> dict[str, list[EditSpell]]:
    spells: dict[str, list[EditSpell]] = {}
    for agent in agents:
        # An agent whose parent is not known might be below any other, so it is left out.
        if agent.ran and agent.linked and agent.parent:
            for call in agent.work.changes:
                spells.setdefault(call.path, []).append(_spell_around(call, agent))
    return spells


def _spell_around(call: Entry, agent: Agent) -> EditSpell:
    """A spell lasts from the end of the agent's rest before the call to the start of its next rest."""
    start, end = span(agent)
    rests = agent.work.rests
    rests_before = bisect_right(rests, call.at, key=lambda rest: rest[1])
    if rests_before:
        _, start = rests[rests_before - 1]
    if rests_before < len(rests):
        end, _ = rests[rests_before]
    return EditSpell(start, end, agent, call)


def _colliding(spells: list[EditSpell], collide: Callable[[EditSpell, EditSpell], bool]) -> list[EditSpell]:
    """Sweep one file's spells in the order of their starts, which spares comparing every pair."""
    colliding: list[EditSpell] = []
    undecided: list[EditSpell] = []  # These have not ended, and have collided with none so far.
    for spell in sorted(spells, key=lambda spell: spell.start):
        rivals = [other for other in undecided if collide(other, spell)]
        undecided = [other for other in undecided if other.end > spell.start and not collide(other, spell)]
        if rivals or any(collide(other, spell) for other in reversed(colliding)):
            colliding += [*rivals, spell]
        else:
            undecided.append(spell)
    return colliding
