"""Defines `agenttop install` and `agenttop uninstall`."""

from __future__ import annotations

import json
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import click

from agenttop.claude.file_names import SETTINGS_FOLDER
from agenttop.claude.plugins import CACHE_FOLDER, CONFIG_VARIABLE, MODS_SINCE
from agenttop.claude.releases import release_of
from agenttop.claude.values import as_dict, as_list
from agenttop.cli.common import fail, world_of
from agenttop.control.install.caches import is_in_a_cache
from agenttop.control.install.settings_file import program
from agenttop.control.plugin import bundle
from agenttop.control.plugin.client import Client, ClientError
from agenttop.control.state import plugin_marks
from agenttop.world import World

_INSTALLED = """\
Installed the plugin. In each Claude Code session that starts from now on:
  /top             opens agenttop on that session
  /agenttop:tune   has Claude propose changes to your agents' definitions
  x in agenttop    ends a branch at once, and so does `agenttop stop`
`agenttop uninstall` takes it out again."""

_config_option = click.option("--config-dir", metavar="DIR", help="Default: $CLAUDE_CONFIG_DIR, else ~/.claude.")


@click.command()
@_config_option
def install(config_dir: str | None) -> None:
    """Add agenttop to Claude Code: /top, /agenttop:tune, and stopping in every project."""
    world = world_of(config_dir, None)
    folder = bundle.folder_for(world.claude_dir)
    try:
        client = _client_for(world)
        _check_can_install(client, world, folder)
        _add_plugin(client, world, folder)
    except ClientError as error:
        fail(str(error))
    if off := world.definitions().settings().hooks_off:
        fail(f"the plugin is installed, but will not run: {off.value} in {off.path} turns it off")
    click.echo(_INSTALLED)


@click.command()
@_config_option
def uninstall(config_dir: str | None) -> None:
    """Take agenttop's plugin out of Claude Code."""
    world = world_of(config_dir, None)
    try:
        was_installed = _remove_plugin(_client_for(world), world)
    except ClientError as error:
        fail(str(error))
    if was_installed:
        click.echo("Removed the plugin. Sessions that are open keep its commands until they end.")
        if (copy := world.claude_dir / CACHE_FOLDER / bundle.NAME).exists():
            click.echo(f"Claude Code keeps an unused copy until its own clean-up. You can delete it: {copy}")
    else:
        click.echo("The plugin is not installed.")


def _client_for(world: World) -> Client:
    # To name the usual folder would make Claude Code look for its `.claude.json` in another place.
    if world.claude_dir == Path.home() / SETTINGS_FOLDER and not os.environ.get(CONFIG_VARIABLE):
        return Client(None)
    return Client(str(world.claude_dir))


def _check_can_install(client: Client, world: World, folder: Path) -> None:
    if is_in_a_cache(Path(sys.executable).parent):
        fail("this agenttop runs from a cache that gets pruned. Install it with `uv tool install` or `pipx install`")
    if world.is_in_config(folder):
        fail(f"{folder} lies under Claude Code's config folder, where agenttop never writes")
    release = release_of(client.run("--version"))
    if release < release_of(MODS_SINCE):
        found = ".".join(map(str, release)) or "of no known release"
        fail(f"the plugin needs Claude Code {MODS_SINCE} or later, and this one is {found}. Run `claude update`")


def _add_plugin(client: Client, world: World, folder: Path) -> None:
    """Install the plugin, or mend the one that is there. A first install that fails leaves nothing."""
    is_first = not folder.exists()
    bundle.create(world.claude_dir, program())
    try:
        client.run("plugin", "marketplace", "add", str(folder))
        client.run("plugin", "install", bundle.KEY, "--scope", "user")
    except ClientError:
        if is_first:
            with suppress(ClientError):
                _remove_plugin(client, world)
        raise


def _remove_plugin(client: Client, world: World) -> bool:
    """Remove whatever there is of the plugin, and return whether there was anything."""
    has_plugin = bundle.KEY in _listed(client, "id", "plugin", "list")
    if has_plugin:
        client.run("plugin", "uninstall", bundle.KEY, "--scope", "user")
    has_marketplace = bundle.NAME in _listed(client, "name", "plugin", "marketplace", "list")
    if has_marketplace:
        client.run("plugin", "marketplace", "remove", bundle.NAME)
    folder = bundle.folder_for(world.claude_dir)
    has_folder = folder.exists()
    if has_folder:
        shutil.rmtree(folder)
    with suppress(OSError):  # This fails while another config folder still has the plugin.
        folder.parent.rmdir()
        if world.state:
            shutil.rmtree(plugin_marks.folder(world.state))
    return has_plugin or has_marketplace or has_folder


def _listed(client: Client, key: str, *command: str) -> list[object]:
    """Return this field of each entry that one of Claude Code's listings has."""
    try:
        entries = json.loads(client.run(*command, "--json"))
    except ValueError:
        raise ClientError(f"`claude {' '.join(command)} --json` printed no JSON") from None
    return [as_dict(entry).get(key) for entry in as_list(entries)]
