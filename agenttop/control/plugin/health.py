"""Finds out whether the installed plugin works, for `doctor`. It does not start Claude Code."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence

from agenttop.claude.plugins import MODS_SINCE
from agenttop.claude.releases import release_of
from agenttop.control.plugin import bundle
from agenttop.control.state import plugin_marks
from agenttop.model.session import Session
from agenttop.model.types import Settings
from agenttop.world import World

_TRIAL_SECONDS = 20
_MEND = "Run `agenttop install` again."


def is_installed(world: World, settings: Settings) -> bool:
    return bundle.KEY in settings.plugins or bundle.folder_for(world.claude_dir).exists()


def fault_of(world: World, settings: Settings, sessions: Sequence[Session]) -> str | None:
    """Say what keeps the installed plugin from working, or return None if nothing is known to."""
    if not is_installed(world, settings):
        return None
    if bundle.KEY not in settings.plugins:
        return f"Claude Code's settings do not have the plugin. {_MEND}"
    if not settings.plugins[bundle.KEY]:
        return f"The plugin is disabled. Run `claude plugin enable {bundle.KEY}`."
    if off := settings.hooks_off:
        return f"The plugin does not run, since {off.value} in {off.path} turns it off."
    return _fault_in_program(world) or _fault_in_newest_session(world, sessions)


def _fault_in_program(world: World) -> str | None:
    program = bundle.program_of(world.claude_dir)
    if not program:
        return f"The plugin's files have gone from {bundle.folder_for(world.claude_dir).parent}. {_MEND}"
    try:
        subprocess.run(
            [*program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=_TRIAL_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return f"The plugin runs agenttop with {program[0]}, which has gone or no longer has it. {_MEND}"
    return None


def _fault_in_newest_session(world: World, sessions: Sequence[Session]) -> str | None:
    """Look at the last session to have begun since the install. An earlier one could not have loaded the plugin."""
    installed_at = bundle.written_at(world.claude_dir)
    since_install = [session for session in sessions if (session.main.started or 0) > installed_at]
    if not since_install or not world.state:
        return None
    newest = max(since_install, key=lambda session: session.main.started or 0)
    if newest.version and release_of(newest.version) < release_of(MODS_SINCE):
        return f"The plugin needs Claude Code {MODS_SINCE} or later, and the newest session ran on {newest.version}."
    if fault := plugin_marks.fault_in(world.state, newest.id):
        return f"The plugin failed in session {newest.id[:8]}, at {fault}"
    if plugin_marks.marked_at(world.state, newest.id) is None:
        return (
            f"The plugin did not run in the newest session, {newest.id[:8]}. If that was open before the install, "
            "start a new one. Otherwise Claude Code may have changed its API for plugins: upgrade agenttop, and "
            "look for errors in Claude Code's `/plugin`."
        )
    return None
