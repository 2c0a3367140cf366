"""Puts the guard into a settings file, or takes it out, and leaves the rest as it was."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from agenttop.claude.values import Json, as_dict, as_str, open_regular
from agenttop.model.guard import Guard, guard_arguments

_TIMEOUT_SECONDS = 15


def hook_command(guard: Guard) -> str:
    """By full path, since Claude Code's PATH may lack us. -P keeps the project's own modules out of the import path."""
    return shlex.join([Path(sys.executable).as_posix(), "-P", "-m", "agenttop", "guard", *guard.limits])


def read_text(path: Path) -> str:
    """Raises OSError or ValueError."""
    try:
        with open_regular(path) as file:
            return file.read().decode("utf-8-sig")
    except FileNotFoundError:
        return ""


def edited(text: str, command: str | None) -> str:
    """The settings with that as their only guard, or with none. Raises ValueError."""
    settings = json.loads(text.strip() or "{}", object_pairs_hook=_without_repeats)
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    groups = hooks.get("PreToolUse", []) if isinstance(hooks, dict) else None
    if not isinstance(hooks, dict) or not isinstance(groups, list):
        raise ValueError("it must be an object, in which hooks is an object and hooks.PreToolUse a list")
    ours = {"matcher": "Agent|Task", "hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]}
    wanted = [kept for group in groups for kept in ([group] if group == ours else _without_guard(group))]
    wanted += [ours] * (command is not None and ours not in wanted)
    if wanted == groups:
        return text
    hooks["PreToolUse"], settings["hooks"] = wanted, hooks
    if not wanted:
        del hooks["PreToolUse"]
    if not hooks:
        del settings["hooks"]
    indent = re.search(r'^([ \t]+)"', text, re.M)
    new = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    return new.replace("\n", "\r\n") if "\r\n" in text else new


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    if len(found := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {max(keys, key=keys.count)} is given twice, and one would be lost")
    return found


def _without_guard(group: Any) -> list[Any]:
    hooks = as_dict(group).get("hooks")
    if not isinstance(hooks, list):
        return [group]
    others = [hook for hook in hooks if guard_arguments(as_str(as_dict(hook).get("command"))) is None]
    return [{**group, "hooks": others}] if others or not hooks else []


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
