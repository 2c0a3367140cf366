"""Starts a program on Windows, where many an editor is a batch file: `code` is `code.cmd`."""

from __future__ import annotations

import os
import re

_BATCH = (".cmd", ".bat")
_ACTS_IN_QUOTES = re.compile(r'["%!\x00-\x1f]')


def windows_command(words: list[str]) -> list[str] | str:
    """For `subprocess`, with no shell. Raises ValueError for a word that a batch file would not take as it is."""
    words = [_found(words[0]), *words[1:]]
    if not words[0].lower().rstrip(". ").endswith(_BATCH):
        return words
    # Only cmd.exe runs a batch file, and subprocess leaves a word such as a&b unquoted for it.
    if odd := _ACTS_IN_QUOTES.search("".join(words)):
        raise ValueError(f"{os.path.basename(words[0])} is a batch file, and cannot be given a name with {odd[0]!r}")
    shell = os.environ.get("COMSPEC") or "cmd.exe"
    quoted = " ".join(f'"{word}"' for word in words)
    return f'"{shell}" /d /s /c "{quoted}"'


def _found(name: str) -> str:
    """Unlike `shutil.which`, never in the current folder, which may be a stranger's repository."""
    folders = [""] if os.path.dirname(name) else filter(os.path.isabs, os.get_exec_path())
    endings = (".com", ".exe", *_BATCH)
    names = [name] if name.lower().endswith(endings) else [name + ending for ending in endings]
    paths = (os.path.join(folder, each) for folder in folders for each in names)
    if found := next(filter(os.path.isfile, paths), None):
        return found
    raise ValueError(f"{name} was not found")
