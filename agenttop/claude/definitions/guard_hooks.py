"""This module finds the hooks that run our guard, among those that Claude Code's settings put in force.

`contents` is what every settings file holds, the lowest in precedence first, and `managed` is an administrator's part.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from agenttop.claude.tools import AGENT_TOOLS
from agenttop.claude.values import Json, as_dict, as_list, as_str, as_strings
from agenttop.model.guard import SHARED_PROGRAM, Guard, guard_arguments
from agenttop.model.types import USUAL_HOOK_SECONDS, Hook, Setting

_MATCHES_EVERY_TOOL = ("*", ".*", "")


def guard_hooks(contents: Mapping[Path, Json], managed: Mapping[Path, Json]) -> tuple[Hook, ...]:
    """Return the guard's hooks that are not turned off, each once."""
    if _switch(managed, "disableAllHooks"):  # Only managed settings can turn managed hooks off.
        return ()
    in_force = managed if hooks_off(contents, managed) else contents
    hooks = [hook for path, content in in_force.items() for hook in _hooks_in(path, content)]
    return tuple(dict.fromkeys(hooks))


def hooks_off(contents: Mapping[Path, Json], managed: Mapping[Path, Json]) -> Setting | None:
    """Return the key that turns the user's hooks off, with its file."""
    return (
        _switch(managed, "disableAllHooks")
        or _switch(managed, "allowManagedHooksOnly")
        or _switch(contents, "disableAllHooks")
    )


def _switch(contents: Mapping[Path, Json], key: str) -> Setting | None:
    """Return the key and its file, if the last file to give it says true."""
    paths = [path for path, content in contents.items() if key in content]
    if paths and contents[paths[-1]][key] is True:
        return Setting(key, str(paths[-1]))
    return None


def _hooks_in(path: Path, content: Json) -> Iterator[Hook]:
    """Yield the guard's hooks in one file that see at least the spawns."""
    for group in map(as_dict, as_list(as_dict(content.get("hooks")).get("PreToolUse"))):
        tools = _matched_tools(as_str(group.get("matcher")))
        sees_every_call = not tools.isdisjoint(_MATCHES_EVERY_TOOL)
        if not sees_every_call and tools.isdisjoint(AGENT_TOOLS):
            continue
        for entry in map(as_dict, as_list(group.get("hooks"))):
            with suppress(ValueError):  # A guard with a mistyped option enforces nothing, and so is none.
                if hook := _as_guard_hook(entry, path, sees_every_call):
                    yield hook


def _matched_tools(matcher: str) -> set[str]:
    """Return the alternatives in a matcher such as `^(Agent|Task)$`."""
    alternatives = re.sub(r"[$^()]", "", matcher)
    return set(re.split(r"[|,] *", alternatives))


def _as_guard_hook(entry: Json, path: Path, sees_every_call: bool) -> Hook | None:
    command = as_str(entry.get("command"))
    args = as_strings(entry.get("args"))
    command_line = f"{command} {shlex.join(args)}"
    arguments = guard_arguments(command_line)
    if arguments is None:
        return None
    return Hook(
        guard=Guard.parse(shlex.split(arguments)),
        path=str(path),
        sees_every_call=sees_every_call,
        lost_program=_lost_program(entry),
        needs_path=command_line.startswith(("agenttop ", f"{SHARED_PROGRAM} ")),
        timeout=_timeout(entry),
        command=command,
        args=tuple(args) if "args" in entry else None,
    )


def _timeout(entry: Json) -> float:
    seconds = entry.get("timeout")
    if isinstance(seconds, int | float) and seconds > 0:
        return seconds
    return USUAL_HOOK_SECONDS


def _lost_program(entry: Json) -> str | None:
    """Return the path that the hook runs, if nothing is there."""
    program = as_str(entry.get("command"))
    if "args" not in entry:  # A shell runs the command, so the program is its first word.
        words = shlex.shlex(program, posix=True, punctuation_chars=True)  # So that a `;` is no part of the path.
        words.whitespace_split = True
        program = next(words, "")
    if os.path.isabs(program) and not os.path.exists(program):
        return program
    return None
