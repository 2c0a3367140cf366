"""Credits each response to one session. A branched session copies its origin's history, often with no marker."""

from __future__ import annotations

from array import array
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from agenttop.cost.credit import credit
from agenttop.model.agent import Agent
from agenttop.model.session import Inheritance, Session
from agenttop.model.usage import Bill, Pricer, Request, Spend

Item = TypeVar("Item")


class _Seniority(NamedTuple):
    """Sorts an origin before its branches. Each field decides where those above it are equal."""

    is_marked_as_fork: bool
    opened_at: float
    agents_without_files: int  # A branch copies the main transcript, but not the files of the earlier agents.
    diverged_at: float
    path: str


def counted_once(sessions: Sequence[Session], price: Pricer) -> list[Session]:
    """Return the sessions in the same order, each without the responses that it copied from another."""
    suspects = _with_repeated_checksums(sessions)
    if not suspects:
        return list(sessions)
    shared_ids = _repeated([request.id for request in _requests(session)] for session in suspects)
    family = [session for session in suspects if any(request.id in shared_ids for request in _requests(session))]
    family.sort(key=lambda session: _seniority(session, shared_ids))

    credited = credit((session.path, _requests(session)) for session in family)
    # A copy can hold fuller token counts than the original, which is then priced again.
    corrected = {key: replace(request, cost=price(request)) for key, request in credited.raised.items()}
    ids = {session.path: session.id for session in family}
    trimmed = {}
    for session in family:
        origins = credited.copies.get(session.path, {})
        trimmed[session.path] = _without_copies(session, origins, corrected, ids)
    return [trimmed.get(session.path, session) for session in sessions]


def _with_repeated_checksums(sessions: Sequence[Session]) -> list[Session]:
    """Return the sessions that may share a response. Checksums of the ids tell that without unpacking any request."""
    checksums = [_request_checksums(session) for session in sessions]
    distinct = set().union(*checksums)
    if len(distinct) == sum(map(len, checksums)):
        return []
    repeated = _repeated(checksums)
    return [session for session, own in zip(sessions, checksums, strict=True) if not repeated.isdisjoint(own)]


def _request_checksums(session: Session) -> array[int]:
    return array("I", b"".join([agent.work.bill.checksums for agent in session.agents.values()]))


def _repeated(groups: Iterable[Collection[Item]]) -> set[Item]:
    """Return the items that are in more than one group."""
    seen: set[Item] = set()
    repeated: set[Item] = set()
    for items in groups:
        repeated |= seen.intersection(items)
        seen.update(items)
    return repeated


def _requests(session: Session) -> Iterator[Request]:
    return (request for agent in session.agents.values() for request in agent.work.requests)


def _seniority(session: Session, shared_ids: Container[str]) -> _Seniority:
    shared_until = max(request.at for request in _requests(session) if request.id in shared_ids)
    own_times = [request.at for request in _requests(session) if request.id not in shared_ids]
    early_agents = [agent for agent in session.agents.values() if (agent.started or 0) <= shared_until]
    return _Seniority(
        is_marked_as_fork=session.forked,
        opened_at=session.opened or 0,
        agents_without_files=sum(not agent.work.requests for agent in early_agents),
        diverged_at=min(own_times, default=0),
        path=session.path,
    )


def _without_copies(
    session: Session, origins: Mapping[str, str], corrected: Mapping[str, Request], ids: Mapping[str, str]
) -> Session:
    """Return the session's own part. `origins` has, for each copied response, the path of the session that made it."""
    copies = [corrected.get(request.id, request) for request in _requests(session) if request.id in origins]
    last_copy = max(copies, key=lambda request: request.at, default=None)
    copied_until = last_copy.at if last_copy else -1

    agents = dict(session.agents)
    # In reverse, children come before the parents whose totals include them.
    for key, agent in reversed(session.agents.items()):
        trimmed = _agent_without_copies(agent, origins, corrected, copied_until)
        has_changed_child = any(agents[child] is not session.agents[child] for child in agent.children)
        if trimmed is not agent or has_changed_child:
            below = [agents[child].subtree for child in trimmed.children]
            agents[key] = replace(trimmed, subtree=Spend.sum([trimmed.own, *below]))

    if last_copy is None:
        return replace(session, agents=agents)
    inheritance = Inheritance(origin=ids[origins[last_copy.id]], spend=Spend.of(copies))
    return replace(session, agents=agents, inheritance=inheritance, unattributed=None)


def _agent_without_copies(
    agent: Agent, copied_ids: Container[str], corrected: Mapping[str, Request], copied_until: float
) -> Agent:
    own = [request for request in agent.work.requests if request.id not in copied_ids]
    requests = tuple([corrected.get(request.id, request) for request in own])
    inherited = not requests and agent.depth > 0 and (agent.started or 0) <= copied_until
    if requests == agent.work.requests and not inherited:
        return agent
    work = replace(agent.work, bill=Bill(requests))
    return replace(agent, work=work, own=Spend.of(requests), inherited=inherited, ran=agent.ran and not inherited)
