"""Starts a program on Windows, where many an editor is a batch file: `code` is `code.cmd`."""

from __future__ import annotations

import os
import re

_BATCH = (".cmd", ".bat")
_ACTS_IN_QUOTES = re.compile(r'["%!\x00-\x1f]')


def windows_command(words: list[str]) -> list[str] | str:
    """Return the command for `subprocess`. Raise ValueError for a word that a batch file would act on."""
    words = [_find_program(words[0]), *words[1:]]
    if not words[0].lower().rstrip(". ").endswith(_BATCH):
        return words
    # Only cmd.exe runs a batch file, and subprocess leaves a word such as a&b unquoted for it.
    if unsafe := _ACTS_IN_QUOTES.search("".join(words)):
        raise ValueError(f"{os.path.basename(words[0])} is a batch file, and cannot be given a name with {unsafe[0]!r}")
    shell = os.environ.get("COMSPEC") or "cmd.exe"
    quoted = " ".join(f'"{word}"' for word in words)
    return f'"{shell}" /d /s /c "{quoted}"'


def _find_program(name: str) -> str:
    """Find a program. Unlike `shutil.which`, skip the current folder, which may be a stranger's repository."""
    folders = [""] if os.path.dirname(name) else filter(os.path.isabs, os.get_exec_path())
    endings = (".com", ".exe", *_BATCH)
    names = [name] if name.lower().endswith(endings) else [name + ending for ending in endings]
    for folder in folders:
        for file_name in names:
            path = os.path.join(folder, file_name)
            if os.path.isfile(path):
                return path
    raise ValueError(f"{name} was not found")
