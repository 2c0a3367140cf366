"""Defines `agenttop doctor`, which gathers the facts for a bug report."""

from __future__ import annotations

import os
import platform
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import click
import msgspec

from agenttop import __version__
from agenttop.claude.releases import CHECKED, release_of
from agenttop.cli.common import fail, json_option, place_options, print_json
from agenttop.cli.reading import sessions_in
from agenttop.config import FILE_NAME, Config, ConfigError, load_config
from agenttop.control.doctor_facts import ClaudeCode, DoctorReport, Folders, GuardFacts, Plugin, PriceList, StatusLine
from agenttop.control.guard.health import Health, health_of
from agenttop.control.install.entries import is_our_status_line
from agenttop.control.plugin import bundle
from agenttop.control.plugin import health as plugin_health
from agenttop.cost.price_list import list_day
from agenttop.features.findings.drift import is_newer, unexplained_gap
from agenttop.folders import preferences_folder
from agenttop.model.types import Settings
from agenttop.sessions.repository import SessionRepository
from agenttop.text.safe import one_line
from agenttop.world import World

_PACKAGES = ("textual", "rich", "watchdog", "msgspec", "orjson")
_MOST_NAMES = 20
_MOST_NAME_CHARS = 120


@click.command()
@place_options
@json_option
def doctor(config_dir: str | None, project: str | None, as_json: bool) -> None:
    """Print versions, folders and what agenttop does not know, for a bug report. It holds no transcript text."""
    fault = None
    try:
        options = load_config(preferences_folder())
    except ConfigError as error:
        options = Config()
        fault = str(error)
    try:
        facts = _facts(World.here(config_dir, project, options), fault)
    except FileNotFoundError:
        fail("the current folder no longer exists")
    if as_json:
        print_json(msgspec.to_builtins(facts))
    else:
        click.echo("\n".join(one_line(f"{name:<15}{value}") for name, value in _lines(facts)))


def _facts(world: World, config_fault: str | None) -> DoctorReport:
    repository = SessionRepository(world)
    settings = world.definitions().settings()
    sessions = sessions_in(repository, everywhere=True)
    health = health_of(repository, settings)
    faults = list(_faults(config_fault, repository, settings, health))
    plugin_fault = plugin_health.fault_of(world, settings, sessions)
    if plugin_fault:
        faults.append(plugin_fault)
    releases = {session.version for session in sessions if release_of(session.version)}
    newest = max(releases, key=release_of, default=None)
    unknown: Counter[str] = Counter()
    unpriced: set[str] = set()
    for session in sessions:
        unknown += Counter(session.unknown)
        unpriced.update(map(_without_account, session.unpriced_models))
    own_prices = len(world.options.prices)
    return DoctorReport(
        agenttop=__version__,
        python=platform.python_version(),
        system=f"{platform.system()} {platform.release()} {platform.machine()}",
        packages={name: version(name) for name in _PACKAGES},
        claude_code=ClaudeCode(
            newest_seen=_without_account(newest) if newest else None, checked=CHECKED, is_newer=is_newer(newest)
        ),
        folders=_folders(world),
        faults=[_without_home(fault, world) for fault in faults],
        plugin=_plugin(settings, world, works=plugin_fault is None),
        guards=_guards(health, world),
        status_line=_status_line(settings, world),
        price_list=PriceList(genai_prices=version("genai-prices"), date=list_day(), own_prices=own_prices),
        sessions=len(sessions),
        skipped=sum(session.skipped for session in sessions),
        unexplained_gaps=sum(unexplained_gap(session, own_prices > 0) is not None for session in sessions),
        unpriced_models=sorted(unpriced)[:_MOST_NAMES],
        unknown=dict(unknown.most_common(_MOST_NAMES)),
    )


def _folders(world: World) -> Folders:
    def describe(path: str | Path | None) -> str | None:
        if not path:
            return None
        shown = _without_home(str(path), world)
        return shown if os.path.exists(path) else f"{shown} (not there)"

    return Folders(
        claude_code=describe(world.claude_dir),
        project=describe(world.root),
        config_file=describe(preferences_folder() / FILE_NAME),
        cache=describe(world.cache),
        state=describe(world.state),
    )


def _faults(
    config_fault: str | None, repository: SessionRepository, settings: Settings, health: Health
) -> Iterator[str]:
    if config_fault:
        yield config_fault
    if repository.store.fault:
        yield f"the store: {repository.store.fault}"
    for file in settings.unreadable:
        yield f"{file.path}: {file.reason}"
    if off := settings.hooks_off:
        yield f"{off.value} in {off.path} turns hooks off"
    yield from health.faults


def _plugin(settings: Settings, world: World, works: bool) -> Plugin | None:
    if not plugin_health.is_installed(world, settings):
        return None
    folder = bundle.folder_for(world.claude_dir).parent  # The last part spells out the home folder.
    return Plugin(folder=_without_home(str(folder), world), works=works)


def _guards(health: Health, world: World) -> list[GuardFacts]:
    return [
        GuardFacts(
            path=_without_home(hook.path, world),
            limits=hook.guard.limits,
            runs=trial.runs,
            trial=_without_home(trial.account, world),
            stops=hook.stops and trial.runs is not False,
        )
        for hook, trial in health.trials
    ]


def _status_line(settings: Settings, world: World) -> StatusLine | None:
    if not settings.status_lines:
        return None
    in_force = settings.status_lines[-1]
    return StatusLine(path=_without_home(in_force.path, world), is_agenttop=is_our_status_line(in_force.value))


def _without_home(text: str, world: World) -> str:
    """Write the home folder as `~`, since its name is often the user's."""
    return re.sub(rf"{re.escape(str(world.home))}(?![\w.-])", "~", text)


def _without_account(name: str) -> str:
    """Hide the number of a cloud account, which a model's id can hold."""
    return re.sub(r"\d{12}", "ACCOUNT", name)[:_MOST_NAME_CHARS]


def _lines(facts: DoctorReport) -> Iterator[tuple[str, str]]:
    """Yield the label and the text of each printed line."""
    yield "agenttop", f"{facts.agenttop}, on Python {facts.python} and {facts.system}"
    yield "packages", ", ".join(f"{name} {number}" for name, number in facts.packages.items())
    yield "Claude Code", _describe_releases(facts.claude_code)
    yield "its folder", facts.folders.claude_code or "none"
    yield "project", facts.folders.project or "none"
    yield "config file", facts.folders.config_file or "none"
    yield "cache", facts.folders.cache or "none"
    yield "state", facts.folders.state or "none"
    yield "plugin", _describe_plugin(facts.plugin)
    yield from _guard_lines(facts.guards)
    yield "status line", _describe_status_line(facts.status_line)
    prices = facts.price_list
    yield (
        "price list",
        f"genai-prices {prices.genai_prices} as of {prices.date}; {prices.own_prices} prices of your own",
    )
    gaps = f"{facts.unexplained_gaps:,} with a total that differs from Claude Code's"
    yield "sessions", f"{facts.sessions:,}; {gaps}; {facts.skipped:,} lines or files skipped"
    yield "unpriced", ", ".join(facts.unpriced_models) or "none"
    yield "unknown kinds", ", ".join(f"{kind} ×{count}" for kind, count in facts.unknown.items()) or "none"
    for fault in facts.faults:
        yield "fault", fault


def _describe_releases(claude: ClaudeCode) -> str:
    text = f"{claude.newest_seen} is the newest seen" if claude.newest_seen else "no session seen"
    text += f"; checked against {claude.checked}"
    if claude.is_newer:
        text += ", which is older"
    return text


def _describe_plugin(plugin: Plugin | None) -> str:
    if plugin is None:
        return "none; `agenttop install` adds it"
    if plugin.works:
        return f"installed, in {plugin.folder}"
    return f"installed, in {plugin.folder}, but it does not work"


def _guard_lines(guards: list[GuardFacts]) -> Iterator[tuple[str, str]]:
    if not guards:
        yield "guard", "none"
    for guard in guards:
        text = f"{shlex.join(guard.limits) or 'no limit'}, in {guard.path}"
        if not guard.stops:
            text += "; cannot stop agents"
        yield "guard", text
        yield "", f"The hook {guard.trial}."


def _describe_status_line(line: StatusLine | None) -> str:
    if line is None:
        return "none"
    owner = "agenttop" if line.is_agenttop else "your own"
    return f"{owner}, in {line.path}"
