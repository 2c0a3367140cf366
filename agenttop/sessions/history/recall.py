"""Turns what the history kept into sessions again, at today's prices and with each response counted once."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple, cast

from msgspec.structs import force_setattr, replace

from agenttop.claude.layout import projects_folder, transcript_path
from agenttop.model.agent import MAIN, Agent, Kind, Status, Work
from agenttop.model.session import Damage, Session
from agenttop.model.text import Ref
from agenttop.model.usage import Bill, Pricer, Request, Role, Spend, Tokens
from agenttop.sessions.branches import counted_once
from agenttop.sessions.history.file import HistoryFile, Stored
from agenttop.sessions.history.records import KeptAgent, KeptResponse, KeptSession
from agenttop.sessions.resources import SharedResources

# A scope is given the name of a session's project folder and its cwd, and says whether the session counts.
Scope = Callable[[str, str | None], bool]

_NOWHERE = Ref(path="", offset=0, length=0, part="text")


class Recalled(NamedTuple):
    """This is a session with figures only: it has no entries and no text."""

    session: Session
    gone_agents: frozenset[str]  # The ids of the agents whose transcripts have been deleted.


def everywhere(_place: str, _cwd: str | None) -> bool:
    """This is the scope of all projects."""
    return True


def recall(
    resources: SharedResources,
    file: HistoryFile,
    numbers: Collection[int],
    scope: Scope,
    at_hand: Mapping[str, Session],
) -> list[Recalled]:
    """Return the sessions that have these numbers in the file. This raises HistoryFault.

    `at_hand` has by id some sessions that have just been read, which spares pricing them again.
    """
    stored = [each for each in file.with_families(numbers) if _counts(each.session, scope)]
    stored = _without_teammates(stored)
    projects = str(projects_folder(resources.world.claude_dir))
    price = resources.prices.of
    separate = []
    for each in stored:
        kept = each.session
        if kept.id in at_hand and not any(agent.is_gone for agent in kept.agents):
            separate.append(at_hand[kept.id])
        else:
            separate.append(_session(kept, projects, price))
    sessions = counted_once(separate, price)
    recalled = []
    for each, session in zip(stored, sessions, strict=True):
        if each.is_wanted:
            gone = frozenset([agent.id for agent in each.session.agents if each.is_gone or agent.is_gone])
            recalled.append(Recalled(session, gone))
    return recalled


def _counts(session: KeptSession, scope: Scope) -> bool:
    if not (session.last_at or session.skipped):
        return False
    if scope is everywhere:
        return True
    # A project is made of main transcripts, so subagents whose own was never seen are in none.
    return session.has_main and scope(session.place, session.cwd)


def _without_teammates(stored: list[Stored]) -> list[Stored]:
    """Drop a teammate's session, which is part of its lead's, unless it has gone on since the lead was last read."""
    in_leads: dict[str, set[str]] = {}
    for each in stored:
        if each.session.teammates:
            in_leads |= dict.fromkeys(each.session.teammates, _response_ids(each.session))
    remaining = []
    for each in stored:
        in_lead = in_leads.get(each.session.id)
        if in_lead is None or not _response_ids(each.session) <= in_lead:
            remaining.append(each)
    return remaining


def _response_ids(session: KeptSession) -> set[str]:
    return {response.id for agent in session.agents for response in agent.responses}


def _session(kept: KeptSession, projects: str, price: Pricer) -> Session:
    path = transcript_path(os.path.join(projects, kept.place, kept.id))
    children: dict[str, list[Agent]] = {agent.id: [] for agent in kept.agents}
    agents = []
    for kept_agent in reversed(kept.agents):  # Children come before the parents whose totals include them.
        parent = kept_agent.parent
        if parent is not None and parent not in children:
            parent = MAIN
        agent = _agent(kept_agent, parent, children[kept_agent.id][::-1], price)
        agents.append(agent)
        if parent is not None:
            children[parent].append(agent)
    return Session(
        id=kept.id,
        path=path,
        cwd=kept.cwd,
        last_at=kept.last_at,
        opened=kept.opened,
        forked=kept.forked,
        agents={agent.id: agent for agent in reversed(agents)},
        damage=(Damage(path=path, cause="damaged or unreadable", times=kept.skipped),) if kept.skipped else (),
    )


def _agent(kept: KeptAgent, parent: str | None, children: list[Agent], price: Pricer) -> Agent:
    requests = tuple([_request(response, price) for response in kept.responses])
    own = Spend.of(requests)
    if kept.lower_bound:
        own = replace(own, lower_bound=True)
    return Agent(
        id=kept.id,
        parent=parent,
        depth=kept.depth,
        kind=cast(Kind, kept.kind),
        type=kept.type,
        status=Status(kept.status),
        description="",
        started=kept.started,
        ended=kept.ended,
        ran=kept.ran,
        result=(replace(_NOWHERE, size=kept.result_size),) if kept.result_size else (),
        work=Work(bill=Bill(requests), models=tuple(dict.fromkeys([request.model for request in requests]))),
        own=own,
        subtree=Spend.sum([own, *[child.subtree for child in children]]) if children else own,
        size=1 + sum([child.size for child in children]),
        children=tuple([child.id for child in children]),
    )


def _request(kept: KeptResponse, price: Pricer) -> Request:
    request = Request(
        id=kept.id,
        model=kept.model,
        at=kept.at,
        asked=kept.asked,
        tokens=Tokens(kept.input, kept.output, kept.cache_read, kept.cache_write_5m, kept.cache_write_1h),
        context=kept.context,
        role=cast(Role, kept.role),
        lower_bound=kept.lower_bound,
        fast=kept.fast,
        us_only=kept.us_only,
        searches=kept.searches,
        echo=kept.echo,
        route=kept.route,
    )
    force_setattr(request, "cost", price(request))  # Nobody else has it yet, and a copy of each would be slow.
    return request
