"""Joins a new reading of a session with what was kept of it. Claude Code can delete a session's files one by one."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from agenttop.model.agent import MAIN
from agenttop.sessions.history.records import KeptAgent, KeptResponse, KeptSession


def merged(old: KeptSession, new: KeptSession) -> KeptSession:
    """Return the session to keep. A transcript that is still there outranks what was kept of it."""
    bereft = _agents_that_lost_a_file(old, new)
    if not bereft:
        return _with_known_types(old, new)
    with_main = new if new.has_main and new.opened else old
    return replace(
        with_main,
        last_at=max(old.last_at or 0, new.last_at or 0) or None,
        teammates=tuple(dict.fromkeys([*old.teammates, *new.teammates])),
        agents=(*_old_agents(old, new, bereft), *_new_agents(old, new, bereft)),
    )


def _with_known_types(old: KeptSession, new: KeptSession) -> KeptSession:
    """Only its sidecar names the type of a workflow's agent, and that can be deleted before its transcript."""
    types = {agent.id: agent.type for agent in old.agents}
    agents = [agent if agent.type else replace(agent, type=types.get(agent.id)) for agent in new.agents]
    return replace(new, agents=tuple(agents))


def _agents_that_lost_a_file(old: KeptSession, new: KeptSession) -> set[str]:
    files = {file for agent in new.agents for file in agent.files}
    ids = {agent.id for agent in old.agents if agent.is_gone or not agent.files <= files}
    if old.has_main and not new.has_main:
        ids.add(MAIN)
    if _began_again(old, new):
        ids.add(MAIN)
    return ids


def _began_again(old: KeptSession, new: KeptSession) -> bool:
    """A main transcript that opens after the session last wrote is a new file in the place of a deleted one."""
    if not (old.last_at and new.opened and new.opened > old.last_at):
        return False
    return _responses_of(old, {MAIN}).isdisjoint(_responses_of(new, {MAIN}))


def _responses_of(session: KeptSession, agents: set[str]) -> set[str]:
    """A fork's file repeats its parent's responses, which would pass for its own once the parent's file is gone."""
    return {response.id for agent in session.agents if agent.id in agents for response in agent.responses}


def _old_agents(old: KeptSession, new: KeptSession, bereft: set[str]) -> Iterator[KeptAgent]:
    fresh = {agent.id: agent for agent in new.agents}
    taken = _responses_of(old, bereft)
    for agent in old.agents:
        if agent.id in bereft:
            yield _with_lost_file(agent, fresh.get(agent.id))
        elif agent.id in fresh:
            yield _in_its_old_place(agent, _without(fresh[agent.id], taken))
        elif not agent.files:
            yield agent


def _new_agents(old: KeptSession, new: KeptSession, bereft: set[str]) -> Iterator[KeptAgent]:
    known = {agent.id for agent in old.agents}
    taken = _responses_of(old, bereft)
    for agent in new.agents:
        # An old spawn that has lost its file can come back under another id, with nothing to its name.
        is_new = agent.responses or (agent.started or 0) > (old.last_at or 0)
        if agent.id not in known and is_new:
            yield _without(agent, taken)


def _with_lost_file(old: KeptAgent, new: KeptAgent | None) -> KeptAgent:
    """Return an agent one of whose files was deleted or moved, with the responses of both readings."""
    if new is None or not new.files:
        return replace(old, is_gone=True)
    responses: dict[str, KeptResponse] = {response.id: response for response in (*old.responses, *new.responses)}
    files = old.files | new.files
    if new.responses and len(responses) == len(new.responses):
        return replace(_in_its_old_place(old, new), files=files)
    # What is left says too little of how the agent began and ended.
    lower_bound = old.lower_bound or any(response.lower_bound for response in new.responses)
    return replace(old, responses=tuple(responses.values()), files=files, lower_bound=lower_bound, is_gone=True)


def _in_its_old_place(old: KeptAgent, new: KeptAgent) -> KeptAgent:
    """The file that told of an agent's parent and type may be the one that is gone."""
    return replace(new, parent=old.parent, depth=old.depth, kind=old.kind, type=old.type or new.type)


def _without(agent: KeptAgent, ids: set[str]) -> KeptAgent:
    return replace(agent, responses=tuple([response for response in agent.responses if response.id not in ids]))
