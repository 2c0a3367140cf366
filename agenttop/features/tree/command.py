"""`agenttop tree` prints one session's agents and findings."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import click

from agenttop.cli.common import (
    budget_option,
    ignore_option,
    json_option,
    place_options,
    print_json,
    print_lines,
    session_argument,
)
from agenttop.cli.reading import agent_named, locate, one_session
from agenttop.features.findings.examine import examine
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.shape import SubtreeShape, shapes
from agenttop.model.types import Catalog, DepthLimit
from agenttop.sessions.bodies import ALL_TEXTS
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.text.styled import Text


@click.command()
@session_argument
@click.option("--agent", metavar="ID", help="Only the subtree of the agent with this id, or the start of it.")
@budget_option
@ignore_option
@place_options
@json_option
def tree(
    session: str | None,
    agent: str | None,
    budget: float | None,
    ignore: tuple[str, ...],
    config_dir: str | None,
    project: str | None,
    as_json: bool,
) -> None:
    """Print one session's agents and findings."""
    repository, world, transcript = locate(session, config_dir, project)
    run = one_session(repository, transcript)
    root = agent_named(run, agent) if agent else run.main
    budget = budget or world.options.budget
    catalog = world.definitions().load()
    if as_json:
        _print_json(_examined(repository, world, run, root, ignore, catalog), budget)
        return
    from agenttop.features.profile.stored_nesting import nesting_of  # JSON starts sooner without it.

    with nesting_of(repository, run, root, catalog) as nesting:
        _print_table(_examined(repository, world, run, root, ignore, catalog), nesting, budget, world)


class _Subtree(NamedTuple):
    """A subtree has its agents' texts, and all that was found out about it."""

    session: Session
    root: Agent
    shapes: dict[str, SubtreeShape]
    findings: list[Finding]
    limit: DepthLimit


def _examined(
    repository: SessionRepository, world: World, stored: Session, top: Agent, ignore: tuple[str, ...], catalog: Catalog
) -> _Subtree:
    session = TextResolver().of(stored)
    root = session.agents[top.id]
    limit, findings = examine(repository, world, session, ALL_TEXTS, ignore, catalog=catalog)
    return _Subtree(session, root, shapes(session, root), _about_subtree(findings, session, root), limit)


def _print_json(subtree: _Subtree, budget: float | None) -> None:
    from agenttop.features.tree.json_output import tree_json  # Each form starts sooner without the other's code.

    print_json(tree_json(subtree.session, subtree.root, subtree.shapes, subtree.findings, subtree.limit, budget))


def _print_table(subtree: _Subtree, nesting: Callable[[], Text], budget: float | None, world: World) -> None:
    from agenttop.features.tree.report import tree_report

    session, root, all_shapes, findings, limit = subtree
    shape = all_shapes[root.id]
    print_lines(lambda width: tree_report(session, root, shape, nesting, findings, limit, width, world.clock(), budget))


def _about_subtree(findings: list[Finding], session: Session, root: Agent) -> list[Finding]:
    subtree = {agent.id for agent in session.subtree(root)}
    return [finding for finding in findings if finding.agent in subtree or not subtree.isdisjoint(finding.others)]
