"""Reads and writes a settings file that is the user's, and names the commands that are ours in it."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from agenttop.claude.shells import for_both_shells
from agenttop.claude.values import Json, as_dict, open_regular

_ABSOLUTE_PATH = r"(?:[A-Za-z]:)?/"
_AFTER_PYTHON = ["-P", "-m", "agenttop"]


def program() -> list[str]:
    """Return the words that start agenttop.

    They name Python by its full path, since Claude Code's PATH may lack us. -P keeps the project's own modules out of
    the import path.
    """
    return [Path(sys.executable).as_posix(), *_AFTER_PYTHON]


def after_program(words: list[str]) -> list[str] | None:
    """Return the words that follow those of `program`, for any Python, or None if they start otherwise."""
    end = 1 + len(_AFTER_PYTHON)
    if words[1:end] == _AFTER_PYTHON and re.match(_ABSOLUTE_PATH, words[0]):
        return words[end:]
    return None


def plain_words(command: str) -> list[str]:
    """Return the command's words, or none if it has anything else in it, such as a pipe or a variable."""
    with suppress(ValueError):
        words = shlex.split(command)
        if words and (command == shlex.join(words) or command == for_both_shells(words)):
            return words
    return []


def read_text(path: Path) -> str:
    """Return the file's text, which is empty if there is no such file. This raises OSError or ValueError."""
    try:
        with open(open_regular(path)[0], "rb") as file:
            return file.read().decode()
    except FileNotFoundError:
        return ""


def or_empty(text: str) -> str:
    """Return the text, or an empty JSON object in place of a blank one."""
    return text if text.strip("\ufeff \t\r\n") else "{}\n"


def parsed(text: str) -> Json:
    """Return the settings. This raises ValueError for a text that an edit could damage."""
    content = text.removeprefix("\ufeff").strip(" \t\r\n") or "{}"
    settings = json.loads(content, object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(groups, list) for groups in hooks.values()):
        raise ValueError("it must be an object, in which hooks is an object of lists")
    return as_dict(settings)


def _refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is not JSON")


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    found = dict(pairs)
    if len(found) < len(pairs):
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
