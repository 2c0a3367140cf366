"""This module finds the settings files in which the user put the guard, even those that Claude Code will not use."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from agenttop.claude.definitions.settings_files import SettingsFiles
from agenttop.claude.values import Json, read_small
from agenttop.model.types import GuardFile

# The second form is that of a hook with `args`.
_GUARD_COMMAND = re.compile(r'"command"\s*:\s*"(?:[^"\\]|\\.)*?agenttop(?:-| +)guard\b|"agenttop"\s*,\s*"guard"')
_MOST_BYTES = 1 << 20


def guard_files(files: SettingsFiles, contents: Mapping[Path, Json]) -> tuple[GuardFile, ...]:
    """Return the files that name the guard. `contents` has those that could be parsed."""
    found = []
    for path in files.in_order:
        try:
            # A file that does not parse can only be searched as text.
            text = json.dumps(contents[path].get("hooks")) if path in contents else read_small(path, _MOST_BYTES)
            changed_at = os.path.getmtime(path)
        except (OSError, ValueError):
            continue
        if _GUARD_COMMAND.search(text):
            is_at_repository_root = path in files.local and os.path.exists(path.parent.parent / ".git")
            found.append(GuardFile(path=str(path), changed_at=changed_at, reaches_below=is_at_repository_root))
    return tuple(found)
