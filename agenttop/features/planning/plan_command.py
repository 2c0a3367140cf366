"""`agenttop plan` forecasts a run of one type."""

from __future__ import annotations

from difflib import get_close_matches
from typing import Any

import click
from msgspec.structs import asdict

from agenttop.claude.definitions.first_request import instruction_tokens
from agenttop.claude.definitions.settings import depth_limit
from agenttop.cli.common import fail, json_option, place_options, print_json, print_lines, world_of
from agenttop.cli.reading import past_and_deleted_sessions
from agenttop.features.limits.weight import weight_for
from agenttop.features.planning.floor import Floors
from agenttop.features.planning.forecast import Level, Size, forecast
from agenttop.features.planning.guard_cuts import guard_cuts
from agenttop.features.planning.plan_report import plan_report
from agenttop.features.planning.type_graph import type_graph
from agenttop.features.profile.profiler import Profiler
from agenttop.sessions.bodies import PROFILE_LOOKUPS
from agenttop.sessions.resources import SharedResources


@click.command()
@click.argument("name", metavar="TYPE")
@click.option(
    "--fanout", type=click.IntRange(0, 1000), help="Children for each spawning agent. Default: as in past runs."
)
@click.option("--as-agent", is_flag=True, help="Run TYPE as the main conversation, as `claude --agent` does.")
@place_options
@json_option
def plan(
    name: str, fanout: int | None, as_agent: bool, config_dir: str | None, project: str | None, as_json: bool
) -> None:
    """Forecast the agents, tokens and dollars of a run of TYPE."""
    world = world_of(config_dir, project)
    catalog = world.definitions().load()
    if (root := catalog.find(name)) is None:
        close = get_close_matches(name, [definition.name for definition in catalog.types], 1)
        fail(
            f"no type is named {name!r} in {world.folder}, and a plan needs a definition; "
            + (f"did you mean {close[0]}?" if close else "see `agenttop types`")
        )
    past = past_and_deleted_sessions(world)
    limit = depth_limit(catalog.settings)
    graph = type_graph(catalog, past)
    prices = SharedResources(world).prices
    instructions = instruction_tokens(world.claude_dir, world.folder, world.home)
    floors = Floors(graph, past, Profiler(prices, PROFILE_LOOKUPS), instructions, world.clock())
    result = forecast(graph, past, root.name, fanout, limit.depth, as_agent, floors, prices)
    cuts = list(guard_cuts(result, catalog.settings.guards))
    newest = sorted(past, key=lambda session: session.last_at or 0)[-1:]  # It tells how the next run will be billed.
    weight = weight_for(world, newest)
    if not as_json:
        print_lines(lambda width: plan_report(result, cuts, limit, len(past), weight, width))
        return
    print_json(
        {
            "levels": [_level(level) for level in result.levels],
            "agents": result.agents,
            **_size(result.below),
            "root": _level(result.root),
            "main": result.main and _size(result.main),
            "total": _size(result.total),
            "guard": list(map(asdict, cuts)),
            "multiple": result.multiple,
            "limit": asdict(limit),
            "cut": result.cut,
            "refused": result.refused,
            "fanouts": {parent: rate._asdict() for parent, rate in result.fanouts.items()},
            "past_runs": result.past_runs,
            **({"points_per_usd": round(weight, 4)} if weight else {}),
        }
    )


def _level(level: Level) -> dict[str, Any]:
    return {"depth": level.depth, "types": list(level.types), "agents": level.agents, **_size(level.size)}


def _size(size: Size) -> dict[str, Any]:
    return {
        "tokens": asdict(size.tokens) if size.tokens else None,
        "cost_usd": None if size.cost is None else round(size.cost, 8),
        "floor_usd": round(size.floor, 8) if size.cost is None else None,
        "lower_bound": size.lower_bound,
    }
