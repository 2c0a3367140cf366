"""`agenttop tree` prints one session's agents and findings."""

from __future__ import annotations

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
from agenttop.features.tree.json_output import tree_json
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.shape import shapes
from agenttop.sessions.bodies import ALL_TEXTS
from agenttop.sessions.text_resolver import TextResolver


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
    run = TextResolver().of(one_session(repository, transcript))
    limit, all_findings = examine(repository, world, run, ALL_TEXTS, ignore)
    root = agent_named(run, agent) if agent else run.main
    findings = _about_subtree(all_findings, run, root)
    subtree_shapes = shapes(run, root)
    budget = budget or world.options.budget
    if as_json:
        print_json(tree_json(run, root, subtree_shapes, findings, limit, budget))
        return
    from agenttop.features.tree.report import tree_report  # JSON starts sooner without it.

    shape = subtree_shapes[root.id]
    prices = repository.prices
    print_lines(lambda width: tree_report(run, root, shape, prices, findings, limit, width, world.clock(), budget))


def _about_subtree(findings: list[Finding], session: Session, root: Agent) -> list[Finding]:
    subtree = {agent.id for agent in session.subtree(root)}
    return [finding for finding in findings if finding.agent in subtree or not subtree.isdisjoint(finding.others)]
