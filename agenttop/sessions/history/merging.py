"""Joins a new reading of a session with what was kept of it. Claude Code can delete a session's files one by one."""

from __future__ import annotations

from msgspec.structs import replace

from agenttop.model.agent import MAIN
from agenttop.sessions.history.records import KeptAgent, KeptResponse, KeptSession


def merged(old: KeptSession, new: KeptSession) -> KeptSession:
    """Return the session to keep. A transcript that is still there outranks what was kept of it."""
    fresh = {agent.id: agent for agent in new.agents}
    files = {file for agent in new.agents for file in agent.files}
    bereft = {agent.id for agent in old.agents if not agent.files <= files}
    if old.has_main and not new.has_main:
        bereft.add(MAIN)
    if not bereft:
        return new

    # A fork's file repeats its parent's responses, and they pass for its own once the parent's file is gone.
    taken = {response.id for agent in old.agents if agent.id in bereft for response in agent.responses}
    agents = {}
    for agent in old.agents:
        if agent.id in bereft:
            agents[agent.id] = _with_lost_file(agent, fresh.get(agent.id))
        elif agent.id in fresh:
            agents[agent.id] = _in_its_old_place(agent, _without(fresh[agent.id], taken))
        elif not agent.files:
            agents[agent.id] = agent
    for agent in new.agents:
        # An old spawn that has lost its file can come back under another id, with nothing to its name.
        is_new = agent.responses or (agent.started or 0) > (old.last_at or 0)
        if agent.id not in agents and is_new:
            agents[agent.id] = _without(agent, taken)

    with_main = new if new.has_main and new.opened else old
    return replace(
        with_main,
        last_at=max(old.last_at or 0, new.last_at or 0) or None,
        teammates=tuple(dict.fromkeys([*old.teammates, *new.teammates])),
        agents=tuple(agents.values()),
    )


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
