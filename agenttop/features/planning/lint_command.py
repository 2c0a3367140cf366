"""`agenttop lint` prints the faults in the agent definitions."""

from __future__ import annotations

import sys
from collections.abc import Iterator

import click

from agenttop.claude.definitions.settings import depth_limit
from agenttop.cli.common import ignore_option, json_option, place_options, print_json, print_lines, world_of
from agenttop.cli.json_parts import finding_json
from agenttop.features.findings.rows import findings_report, totals
from agenttop.features.planning.lint import lint as find_faults
from agenttop.text import words
from agenttop.text.lines import line
from agenttop.text.styled import Text


@click.command()
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too.")
@ignore_option
@place_options
@json_option
def lint(strict: bool, ignore: tuple[str, ...], config_dir: str | None, project: str | None, as_json: bool) -> None:
    """Find faults in the agent definitions. Exits 1 on an error."""
    world = world_of(config_dir, project)
    catalog = world.definitions().load()
    findings = find_faults(catalog, depth_limit(catalog.settings), ignored={*ignore, *world.options.ignore})
    root = world.root

    def report(_: int) -> Iterator[Text]:
        yield from findings_report(findings, lambda f: f"{words.short_path(f.path or '', root, world.home)}:{f.line}")
        files = len([definition for definition in (*catalog.types, *catalog.shadowed) if definition.path]) + len(
            catalog.skipped
        )
        yield line(totals(findings) or "No findings", f" in {words.plural(files, 'file')}.")

    if as_json:
        print_json({"findings": [finding_json(finding, "type", "path", "line") for finding in findings]})
    else:
        print_lines(report)
    failing = ("error", "warning") if strict else ("error",)
    if any(finding.severity in failing for finding in findings):
        sys.exit(1)
