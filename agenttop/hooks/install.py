"""Puts the guard into a settings file, or takes it out, and leaves the rest as it was."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agenttop.claude.definitions.json_edit import appended, removed, replaced
from agenttop.claude.values import Json, as_dict, as_list, as_str, open_regular
from agenttop.model.guard import Guard

_TIMEOUT_SECONDS = 15
_MATCHER = "Agent|Task"
_AFTER_PYTHON = ["-P", "-m", "agenttop", "guard"]
_GROUPS = ("hooks", "PreToolUse")


class _Installed(NamedTuple):
    group: int
    place: int
    matcher: str
    command: str


def hook_command(guard: Guard) -> str:
    """By full path, since Claude Code's PATH may lack us. -P keeps the project's own modules out of the import path."""
    return shlex.join([Path(sys.executable).as_posix(), *_AFTER_PYTHON, *guard.limits])


def read_text(path: Path) -> str:
    """Raises OSError or ValueError."""
    try:
        with open(open_regular(path)[0], "rb") as file:
            return file.read().decode()
    except FileNotFoundError:
        return ""


def commands_in(text: str) -> list[str]:
    """Of the hooks that we wrote. Raises ValueError."""
    return [hook.command for hook in _installed(text)]


def edited(text: str, command: str | None) -> str:
    """The settings with that as the only hook of ours, or with none. Raises ValueError."""
    ours = list(_installed(text))
    kept = next((hook for hook in ours if command and hook.matcher == _MATCHER), None)
    if command and kept and kept.command != command:
        text = replaced(text, (*_GROUPS, kept.group, "hooks", kept.place, "command"), command)
    for hook in reversed(ours):
        if hook is not kept:
            text = _without(text, hook)
    return _with(text, command) if command and not kept else text


def _with(text: str, command: str) -> str:
    text = text if text.strip("\ufeff \t\r\n") else "{}\n"
    group = {"matcher": _MATCHER, "hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]}
    if "hooks" not in (settings := _parsed(text)):
        return appended(text, (), {"PreToolUse": [group]}, key="hooks")
    if "PreToolUse" not in settings["hooks"]:
        return appended(text, ("hooks",), [group], key="PreToolUse")
    return appended(text, _GROUPS, group)


def _without(text: str, hook: _Installed) -> str:
    """What held only this hook goes with it."""
    hooks = _parsed(text)["hooks"]
    if len(hooks["PreToolUse"][hook.group]["hooks"]) > 1:
        return removed(text, (*_GROUPS, hook.group, "hooks", hook.place))
    if len(hooks["PreToolUse"]) > 1:
        return removed(text, (*_GROUPS, hook.group))
    return removed(text, _GROUPS if len(hooks) > 1 else ("hooks",))


def _installed(text: str) -> Iterator[_Installed]:
    for number, group in enumerate(map(as_dict, _parsed(text).get("hooks", {}).get("PreToolUse", []))):
        for place, hook in enumerate(map(as_dict, as_list(group.get("hooks")))):
            if _is_ours(command := as_str(hook.get("command"))):
                yield _Installed(group=number, place=place, matcher=as_str(group.get("matcher")), command=command)


def _is_ours(command: str) -> bool:
    """Only what `hook_command` can have written, for any Python. A command with anything more is the user's."""
    try:
        words = shlex.split(command)
        guard = Guard.parse(words[5:])
    except ValueError:
        return False
    is_plain = shlex.join(words) == command and guard.config_dir is None and guard.project is None
    return is_plain and words[1:5] == _AFTER_PYTHON and bool(re.match(r"(?:[A-Za-z]:)?/", words[0]))


def _parsed(text: str) -> Json:
    settings = json.loads(
        text.removeprefix("\ufeff").strip(" \t\r\n") or "{}", object_pairs_hook=_without_repeats, parse_constant=_refuse
    )
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not isinstance(hooks.get("PreToolUse", []), list):
        raise ValueError("it must be an object, in which hooks is an object and hooks.PreToolUse a list")
    return as_dict(settings)


def _refuse(word: str) -> None:
    raise ValueError(f"{word} is not JSON")


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    if len(found := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {max(keys, key=keys.count)} is given twice, and one would be lost")
    return found


def write_atomically(path: Path, text: str) -> None:
    data = text.encode()
    path.parent.mkdir(exist_ok=True)
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        if path.exists():
            shutil.copymode(path, temporary)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise
