"""Decides which project a session counts towards. A project's subfolders and worktrees are all one."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from agenttop.claude.definitions.settings_files import main_checkout
from agenttop.claude.layout import outside_worktree, project_root
from agenttop.model.paths import absolute
from agenttop.world import World

UNKNOWN = "unknown"


def root_finder(world: World) -> Callable[[str | None], str]:
    """Return a function from a session's folder to its project's root, which remembers its answers."""

    @cache
    def root_of(cwd: str | None) -> str:
        folder = outside_worktree(cwd or "")
        if not os.path.isabs(folder) or "\0" in folder:
            return folder or UNKNOWN
        if os.name == "nt":  # The folder is recorded in whatever case it was typed.
            folder = os.path.realpath(absolute("", folder))
        root = project_root(world.claude_dir, Path(folder), world.home)
        return str(main_checkout(root) or root)

    return root_of


def project_names(roots: Iterable[str]) -> dict[str, str]:
    """Name each root by as much of the end of its path as tells it from the others."""
    endings_by_root = {root: _endings(root) for root in set(roots)}
    counts = Counter(ending for endings in endings_by_root.values() for ending in endings)
    names = {}
    for root, endings in endings_by_root.items():
        unique = [ending for ending in endings if counts[ending] == 1]
        name = unique[0] if unique else endings[-1]
        names[root] = name or root
    return names


def _endings(path: str) -> list[str]:
    """Return "c", "b/c" and "a/b/c" for "a/b/c"."""
    parts = re.split(r"[/\\]", path.rstrip("/\\"))
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]
