"""`agenttop tree`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click
from msgspec.structs import asdict

from agenttop.cli.common import (
    budget_option,
    ignore_option,
    json_option,
    place_options,
    print_json,
    print_lines,
    session_argument,
)
from agenttop.cli.json_parts import finding_json
from agenttop.cli.reading import agent_named, locate, one_session
from agenttop.features.findings.examine import examine
from agenttop.features.tree.json_output import agent_json, session_json, shape_json
from agenttop.model.shape import shapes
from agenttop.sessions.bodies import ALL_TEXTS
from agenttop.sessions.text_resolver import TextResolver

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
    read = TextResolver().of(one_session(repository, transcript))
    limit, findings = examine(repository, world, read, ALL_TEXTS, ignore)
    root = agent_named(read, agent) if agent else read.main
    shown = {each.id: each for each in read.subtree(root)}
    findings = [each for each in findings if not shown.keys().isdisjoint([each.agent, *each.others])]
    shaped = shapes(read, root)
    budget, spend = budget or world.options.budget, read.main.subtree
    if as_json:
        print_json(
            {
                "session": {**session_json(read), "depth_limit": asdict(limit)},
                "budget": budget and {"limit_usd": budget, "share": round(spend.priced / budget, 6)},
                "agents": [{**agent_json(each), "shape": shape_json(shaped.get(key))} for key, each in shown.items()],
                "findings": [finding_json(finding, "agent", "others") for finding in findings],
            }
        )
        return
    from agenttop.features.tree.budget import budget_line
    from agenttop.features.tree.report import tree_report

    def report(width: int) -> list[Text]:
        title, figures, *rest = tree_report(read, root, shaped[root.id], findings, limit, width, world.clock())
        return [title, figures, *([budget_line(spend, budget)] if budget else []), *rest]

    print_lines(report)
