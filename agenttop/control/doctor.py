"""`agenttop doctor`."""

from __future__ import annotations

import os
import platform
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click

from agenttop import __version__
from agenttop.claude.releases import CHECKED, release_of
from agenttop.cli.common import fail, json_option, place_options, print_json
from agenttop.cli.reading import sessions_in
from agenttop.config import FILE_NAME, Config, ConfigError, load_config
from agenttop.control.guard.health import health_of
from agenttop.control.install.entries import is_our_status_line
from agenttop.cost.price_list import list_day
from agenttop.features.findings.drift import is_newer, unexplained_gap
from agenttop.folders import preferences_folder
from agenttop.sessions.repository import SessionRepository
from agenttop.text.safe import one_line
from agenttop.world import World

_PACKAGES = ("textual", "rich", "watchdog", "msgspec", "orjson")
_MOST_NAMES = 20


@click.command()
@place_options
@json_option
def doctor(config_dir: str | None, project: str | None, as_json: bool) -> None:
    """Print versions, folders and what agenttop does not know, for a bug report. It holds no transcript text."""
    try:
        options, fault = load_config(preferences_folder()), None
    except ConfigError as error:
        options, fault = Config(), str(error)
    try:
        facts = _facts(World.here(config_dir, project, options), fault)
    except FileNotFoundError:
        fail("the current folder no longer exists")
    if as_json:
        print_json(facts)
    else:
        click.echo("\n".join(one_line(f"{name:<15}{value}") for name, value in _lines(facts)))


def _facts(world: World, config_fault: str | None) -> dict[str, Any]:
    def short(path: object) -> str:
        """The home folder's name is often the user's."""
        return re.sub(rf"{re.escape(str(world.home))}(?![\w.-])", "~", str(path))

    def folder(path: str | Path | None) -> str | None:
        return short(path) + " (not there)" * (not os.path.exists(path)) if path else None

    repository, settings = SessionRepository(world), world.definitions().settings()
    sessions = sessions_in(repository, everywhere=True)
    releases = {each.version for each in sessions if release_of(each.version)}
    newest = max(releases, key=release_of, default=None)
    unknown = sum((Counter(each.unknown) for each in sessions), Counter[str]())
    health = health_of(repository, settings)
    line = settings.status_lines[-1] if settings.status_lines else None
    return {
        "agenttop": __version__,
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "packages": {name: version(name) for name in _PACKAGES},
        "claude_code": {"newest_seen": newest and _name(newest), "checked": CHECKED, "is_newer": is_newer(newest)},
        "folders": {
            "claude_code": folder(world.claude_dir),
            "project": folder(world.root),
            "config_file": folder(preferences_folder() / FILE_NAME),
            "cache": folder(world.cache),
            "state": folder(world.state),
        },
        "faults": [
            *map(
                short, filter(None, [config_fault, repository.store.fault and f"the store: {repository.store.fault}"])
            ),
            *(short(f"{each.path}: {each.reason}") for each in settings.unreadable),
            *([short(f"{off.value} in {off.path} turns hooks off")] if (off := settings.hooks_off) else []),
            *map(short, health.faults),
        ],
        "guards": [
            {
                "path": short(hook.path),
                "limits": hook.guard.limits,
                "runs": trial.runs,
                "trial": short(trial.account),
                "stops": hook.stops and trial.runs is not False,
            }
            for hook, trial in health.trials
        ],
        "status_line": line and {"path": short(line.path), "is_agenttop": is_our_status_line(line.value)},
        "price_list": {
            "genai_prices": version("genai-prices"),
            "date": list_day(),
            "own_prices": len(world.options.prices),
        },
        "sessions": len(sessions),
        "skipped": sum(each.skipped for each in sessions),
        "unexplained_gaps": sum(unexplained_gap(each, bool(world.options.prices)) is not None for each in sessions),
        "unpriced_models": sorted({_name(model) for each in sessions for model in each.unpriced_models})[:_MOST_NAMES],
        "unknown": dict(unknown.most_common(_MOST_NAMES)),
    }


def _name(text: str) -> str:
    """A model's id can hold the number of a cloud account."""
    return re.sub(r"\d{12}", "ACCOUNT", text)[:120]


def _lines(facts: dict[str, Any]) -> Iterator[tuple[str, object]]:
    claude, prices, line = facts["claude_code"], facts["price_list"], facts["status_line"]
    yield "agenttop", f"{facts['agenttop']}, on Python {facts['python']} and {facts['system']}"
    yield "packages", ", ".join(f"{name} {number}" for name, number in facts["packages"].items())
    seen = f"{claude['newest_seen']} is the newest seen" if claude["newest_seen"] else "no session seen"
    yield "Claude Code", f"{seen}; checked against {claude['checked']}" + ", which is older" * claude["is_newer"]
    yield from (
        (name.replace("claude_code", "its folder").replace("_", " "), path or "none")
        for name, path in facts["folders"].items()
    )
    for hook in facts["guards"]:
        yield (
            "guard",
            f"{shlex.join(hook['limits']) or 'no limit'}, in {hook['path']}"
            + "; cannot stop agents" * (not hook["stops"]),
        )
        yield "", f"The hook {hook['trial']}."
    yield from [("guard", "none")] * (not facts["guards"])
    yield "status line", f"{'agenttop' if line['is_agenttop'] else 'your own'}, in {line['path']}" if line else "none"
    yield (
        "price list",
        f"genai-prices {prices['genai_prices']} as of {prices['date']}; {prices['own_prices']} prices of your own",
    )
    gaps = f"{facts['unexplained_gaps']:,} with a total that differs from Claude Code's"
    yield "sessions", f"{facts['sessions']:,}; {gaps}; {facts['skipped']:,} lines or files skipped"
    yield "unpriced", ", ".join(facts["unpriced_models"]) or "none"
    yield "unknown kinds", ", ".join(f"{kind} ×{count}" for kind, count in facts["unknown"].items()) or "none"
    yield from (("fault", fault) for fault in facts["faults"])
