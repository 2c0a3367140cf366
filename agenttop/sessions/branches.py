"""A branched session copies its origin's history, often with no marker. Each response is credited to one session."""

from __future__ import annotations

from array import array
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from agenttop.cost.credit import credit
from agenttop.model.agent import Agent
from agenttop.model.session import Inheritance, Session
from agenttop.model.usage import Bill, Pricer, Request, Spend

Item = TypeVar("Item")


def counted_once(sessions: Sequence[Session], price: Pricer) -> list[Session]:
    """In the same order."""
    checksums = [array("I", b"".join([agent.work.bill.checksums for agent in s.agents.values()])) for s in sessions]
    if len(set().union(*checksums)) == sum(map(len, checksums)):
        return list(sessions)
    alike = _repeated(checksums)
    near = [session for session, its in zip(sessions, checksums, strict=True) if not alike.isdisjoint(its)]
    shared = _repeated([[request.id for request in _requests(session)] for session in near])
    family = [session for session in near if any(request.id in shared for request in _requests(session))]
    family.sort(key=lambda session: _seniority(session, shared))
    found = credit((session.path, _requests(session)) for session in family)
    raised = {key: replace(request, cost=price(request)) for key, request in found.raised.items()}
    ids = {session.path: session.id for session in family}
    own = {session.path: _own_part(session, found.copies.get(session.path, {}), raised, ids) for session in family}
    return [own.get(session.path, session) for session in sessions]


def _repeated(lists: Iterable[Collection[Item]]) -> set[Item]:
    seen: set[Item] = set()
    repeated: set[Item] = set()
    for items in lists:
        repeated |= seen.intersection(items)
        seen.update(items)
    return repeated


def _requests(session: Session) -> Iterator[Request]:
    return (request for agent in session.agents.values() for request in agent.work.requests)


def _seniority(session: Session, shared: Container[str]) -> tuple[bool, float, int, float, str]:
    """The origin was opened first. Failing that it has the earlier agents' files, or went its own way first."""
    copied_until = max(request.at for request in _requests(session) if request.id in shared)
    missing = sum(not each.work.requests and (each.started or 0) <= copied_until for each in session.agents.values())
    own = (request.at for request in _requests(session) if request.id not in shared)
    return session.forked, session.opened or 0, missing, min(own, default=0), session.path


def _own_part(
    session: Session, owners: Mapping[str, str], raised: Mapping[str, Request], ids: Mapping[str, str]
) -> Session:
    """`owners` has, for each response that is a copy here, the session that made it."""
    copies = [raised.get(request.id, request) for request in _requests(session) if request.id in owners]
    last = max(copies, key=lambda request: request.at, default=None)
    agents = dict(session.agents)
    for key, agent in reversed(session.agents.items()):
        own = _own_agent(agent, owners, raised, last.at if last else -1)
        if own is not agent or any(agents[child] is not session.agents[child] for child in agent.children):
            agents[key] = replace(own, subtree=Spend.sum([own.own, *[agents[child].subtree for child in own.children]]))
    if last is None:
        return replace(session, agents=agents)
    inheritance = Inheritance(origin=ids[owners[last.id]], spend=Spend.of(copies))
    return replace(session, agents=agents, inheritance=inheritance, unattributed=None)


def _own_agent(agent: Agent, copies: Container[str], raised: Mapping[str, Request], copied_until: float) -> Agent:
    requests = tuple([raised.get(each.id, each) for each in agent.work.requests if each.id not in copies])
    inherited = not requests and agent.depth > 0 and (agent.started or 0) <= copied_until
    if requests == agent.work.requests and not inherited:
        return agent
    work = replace(agent.work, bill=Bill(requests))
    return replace(agent, work=work, own=Spend.of(requests), inherited=inherited, ran=agent.ran and not inherited)
