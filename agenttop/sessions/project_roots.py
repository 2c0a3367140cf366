"""Which project a session counts towards: its subfolders and worktrees are all one."""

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
    """From a session's folder to its project's."""

    @cache
    def root_of(cwd: str | None) -> str:
        folder = outside_worktree(cwd or "")
        if not os.path.isabs(folder) or "\0" in folder:
            return folder or UNKNOWN
        if os.name == "nt":  # It is recorded in whatever case it was typed.
            folder = os.path.realpath(absolute("", folder))
        root = project_root(world.claude_dir, Path(folder), world.home)
        return str(main_checkout(root) or root)

    return root_of


def project_names(roots: Iterable[str]) -> dict[str, str]:
    """Each by as much of the end of its path as tells it from the others."""
    parts = {root: re.split(r"[/\\]", root.rstrip("/\\")) for root in set(roots)}
    ends = Counter(tuple(its[start:]) for its in parts.values() for start in range(len(its)))

    def name(its: list[str]) -> str:
        starts = (start for start in reversed(range(len(its))) if ends[tuple(its[start:])] == 1)
        return "/".join(its[next(starts, 0) :])

    return {root: name(its) or root for root, its in parts.items()}
