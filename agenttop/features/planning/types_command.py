"""`agenttop types` prints the graph of agent types."""

from __future__ import annotations

from typing import Any

import click

from agenttop.cli.common import json_option, place_options, print_json, print_lines, world_of
from agenttop.cli.reading import past_sessions
from agenttop.features.planning.type_graph import Edge, TrackRecord, TypeGraph, type_graph
from agenttop.model.agent import MAIN
from agenttop.model.types import AgentType


@click.command()
@click.option("--mermaid", "as_mermaid", is_flag=True, help="Print a Mermaid flowchart.")
@place_options
@json_option
def types(config_dir: str | None, project: str | None, as_json: bool, as_mermaid: bool) -> None:
    """Print the graph of agent types, with this project's past runs."""
    if as_json and as_mermaid:
        raise click.UsageError("Choose one of --json and --mermaid.")
    world = world_of(config_dir, project)
    past = past_sessions(world)
    graph = type_graph(world.definitions().load(), past, past[0].listed_types if past else ())
    if as_json:
        print_json(_document(graph, len(past)))
        return
    from agenttop.features.planning.types_report import mermaid, types_report
    from agenttop.text.words import short_path

    if as_mermaid:
        click.echo(mermaid(graph))
    else:
        root = world.root
        print_lines(lambda width: types_report(graph, len(past), lambda p: short_path(p, root, world.home), width))


def _document(graph: TypeGraph, sessions: int) -> dict[str, Any]:
    catalog = graph.catalog
    definitions = [definition for name, definition in graph.types.items() if name != MAIN or definition.path]
    return {
        "types": [_type(definition, graph) for definition in definitions if definition.scope != "session"],
        "session_only": [_type(definition, graph) for definition in definitions if definition.scope == "session"],
        "edges": [_edge(edge) for edges in graph.edges.values() for edge in edges],
        "shadowed": [
            {
                "name": definition.name,
                "scope": definition.scope,
                "path": definition.path,
                "by": graph.types[definition.name].path,
            }
            for definition in catalog.shadowed
        ],
        "skipped": [
            {"path": file.path, "line": file.line, "reason": file.reason}
            for file in (*catalog.settings.unreadable, *catalog.skipped)
        ],
        "sessions": sessions,
    }


def _type(definition: AgentType, graph: TypeGraph) -> dict[str, Any]:
    record = graph.records.get(definition.name, TrackRecord())
    fields = ("name", "description", "model", "path", "scope", "can_spawn", "declared")
    return {
        **{field: getattr(definition, field) for field in fields},
        "tools": definition.listed_tools,
        "usable_tools": definition.tools,
        "denied_by": graph.catalog.settings.denying_file(definition.name),
        "runs": record.runs,
        "failures": record.failures,
        "actual_models": record.models,
        "median_tokens": record.median_tokens,
        "median_cost_usd": record.median_cost,
    }


def _edge(edge: Edge) -> dict[str, Any]:
    fields = ("parent", "child", "declared", "off_list", "dangling", "denied_by")
    return {**{field: getattr(edge, field) for field in fields}, "observed": edge.observed.agents}
