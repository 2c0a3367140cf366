"""Files that agents changed while they were at work at once. It needs no agent's entries."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from agenttop.model.agent import Agent
from agenttop.model.entry import Entry
from agenttop.model.session import Session
from agenttop.model.shape import span


class EditSpell(NamedTuple):
    """A spell of an agent's work in which it changed a file, with the first call that did."""

    start: float
    end: float
    agent: Agent
    call: Entry


def collisions(session: Session, agents: Iterable[Agent]) -> dict[str, list[EditSpell]]:
    """By path, those that overlap another. An agent whose parent is not known might be below any other."""
    claims: dict[str, list[EditSpell]] = {}
    for agent in agents:
        if agent.work.changes and agent.ran and agent.linked and agent.parent:
            for call in agent.work.changes:
                claims.setdefault(call.path, []).append(EditSpell(*_spell(agent, call.at), agent, call))

    @cache
    def line_of(agent: str) -> set[str]:
        return {each.id for each in session.path_to(session.agents[agent])}

    def clash(earlier: EditSpell, later: EditSpell) -> bool:
        a, b = earlier.agent.id, later.agent.id
        is_copy = earlier.call.call == later.call.call
        return later.start < earlier.end and not is_copy and a not in line_of(b) and b not in line_of(a)

    found: dict[str, list[EditSpell]] = {}
    for path, its in claims.items():
        clashing, clear = list[EditSpell](), list[EditSpell]()
        for claim in sorted(its, key=lambda claim: claim.start):
            rivals = [other for other in clear if clash(other, claim)]
            clear = [other for other in clear if other.end > claim.start and not clash(other, claim)]
            if rivals or any(clash(other, claim) for other in reversed(clashing)):
                clashing += [*rivals, claim]
            else:
                clear.append(claim)
        if clashing:
            found[path] = sorted(clashing, key=lambda claim: claim.call.at)
    return found


def agents_of(claims: Iterable[EditSpell]) -> list[Agent]:
    return list({claim.agent.id: claim.agent for claim in claims}.values())


def _spell(agent: Agent, at: float) -> tuple[float, float]:
    (start, end), rests = span(agent), agent.work.rests
    past = bisect_right(rests, at, key=lambda rest: rest[1])
    return rests[past - 1][1] if past else start, rests[past][0] if past < len(rests) else end
