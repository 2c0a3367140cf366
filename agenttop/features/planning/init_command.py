"""`agenttop init` copies a recipe's definitions into the project."""

from __future__ import annotations

import os
from pathlib import Path

import click

from agenttop.claude.file_names import DEFINITIONS_FOLDER
from agenttop.claude.values import cause_of
from agenttop.cli.common import fail, place_options, project_settings_folder, world_of
from agenttop.model.types import Catalog
from agenttop.text.safe import one_line

_FOLDER = Path(__file__).parent / "recipes"
# Each recipe's root, and a first thing to ask it.
RECIPES = {
    "research": ("research-orchestrator", "check the claims in docs/report.md"),
    "architect": ("repo-architect", "map this repository"),
    "impact": ("impact-analyser", "find what my uncommitted changes affect"),
}


@click.command()
@click.argument("recipe", type=click.Choice(list(RECIPES)))
@place_options
def init(recipe: str, config_dir: str | None, project: str | None) -> None:
    """Write a working set of nested definitions into .claude/agents/.

    \b
    research   Fact-checks sources: picks up to five claims, and has each verified apart.
    architect  Maps a large repository in half a screen: its layout, configuration and patterns.
    impact     Finds what a change affects, with one tracer for each changed file.
    """
    world = world_of(config_dir, project)
    folder = project_settings_folder(world, named=project is not None) / DEFINITIONS_FOLDER
    catalog = world.definitions().load()
    wanted = {folder / source.name: source.read_bytes() for source in sorted((_FOLDER / recipe).glob("*.md"))}
    new = _write_missing(folder, wanted, catalog)
    for path in wanted:
        click.echo(one_line(f"{'Wrote' if path in new else 'Kept '} {path}"))
    root, request = RECIPES[recipe]
    click.echo(f'\nStart a new `claude` session and say: "Use {root} to {request}."')
    click.echo(f"Or make it the main agent: claude --agent {root}")
    click.echo(f"To see how large it can get: agenttop plan {root}")
    if not catalog.has_claude_md:
        click.echo("This project has no CLAUDE.md, so nested agents know only their prompts. /init writes one.")


def _write_missing(folder: Path, wanted: dict[Path, bytes], catalog: Catalog) -> set[Path]:
    """Write the files that are not there yet, and return their paths. One conflict stops them all."""
    try:
        new = {path: data for path, data in wanted.items() if not (path.is_file() and path.read_bytes() == data)}
        for path in new:
            if os.path.lexists(path):
                fail(f"{path} is in the way, so nothing was written")
            if rival := catalog.find(path.stem):
                fail(
                    f"{rival.path} already defines the {rival.scope} type {rival.name}, and one would shadow "
                    "the other, so nothing was written. Rename or move it first"
                )
        folder.mkdir(parents=True, exist_ok=True)
        for path, data in new.items():
            with path.open("xb") as file:
                file.write(data)
    except OSError as error:
        fail(f"cannot write in {folder}: {cause_of(error)}")
    return set(new)
