"""Finds the branch that `agenttop stop` or `agenttop pause` is asked to act on."""

from __future__ import annotations

from typing import NamedTuple

from agenttop.cli.common import fail
from agenttop.cli.reading import agent_named, locate, one_session
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.stop_orders import NO_FOLDER
from agenttop.sessions.text_resolver import TextResolver
from agenttop.world import World


class NamedBranch(NamedTuple):
    """This is the agent at the top of a branch, with its session and the folder that keeps orders."""

    world: World
    state: str
    run: Session
    top: Agent


def named_branch(agent: str, session: str | None, config_dir: str | None, project: str | None) -> NamedBranch:
    """Return the branch that a command's arguments name, or fail with the cause."""
    repository, world, transcript = locate(session, config_dir, project)
    run = TextResolver().of(one_session(repository, transcript))
    if not agent.strip():
        fail("name an agent")
    top = agent_named(run, agent)
    if world.state is None:
        fail(NO_FOLDER)
    return NamedBranch(world, world.state, run, top)


def branch_name(top: Agent) -> str:
    return f'"{top.description}" and all below it' if top.parent else "every subagent"
