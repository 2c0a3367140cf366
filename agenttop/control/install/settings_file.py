"""Reads and writes a settings file that is the user's, and names the commands that are ours in it."""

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

from agenttop.claude.shells import for_both_shells
from agenttop.claude.values import Json, as_dict, open_regular

_AFTER_PYTHON = ["-P", "-m", "agenttop"]


def program() -> list[str]:
    """By full path, since Claude Code's PATH may lack us. -P keeps the project's own modules out of the import path."""
    return [Path(sys.executable).as_posix(), *_AFTER_PYTHON]


def after_program(words: list[str]) -> list[str] | None:
    """None unless they start as `program` does, for any Python."""
    return words[4:] if words[1:4] == _AFTER_PYTHON and re.match(r"(?:[A-Za-z]:)?/", words[0]) else None


def plain_words(command: str) -> list[str]:
    """Empty for a command with anything in it but words."""
    try:
        words = shlex.split(command)
        return words if words and (command == shlex.join(words) or command == for_both_shells(words)) else []
    except ValueError:
        return []


def read_text(path: Path) -> str:
    """Raises OSError or ValueError."""
    try:
        with open(open_regular(path)[0], "rb") as file:
            return file.read().decode()
    except FileNotFoundError:
        return ""


def or_empty(text: str) -> str:
    return text if text.strip("\ufeff \t\r\n") else "{}\n"


def parsed(text: str) -> Json:
    """Raises ValueError."""
    settings = json.loads(
        text.removeprefix("\ufeff").strip(" \t\r\n") or "{}", object_pairs_hook=_without_repeats, parse_constant=_refuse
    )
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(groups, list) for groups in hooks.values()):
        raise ValueError("it must be an object, in which hooks is an object of lists")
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
