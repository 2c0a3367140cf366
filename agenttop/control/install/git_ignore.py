"""Keeps a settings file with this machine's paths out of git. Claude Code does so only for a file that it creates."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path


def keep_out_of_git(path: Path) -> Path | None:
    """Return git's list of ignored files, if the path had to be added. This raises OSError or ValueError."""
    folder = next(parent for parent in path.parents if parent.is_dir())
    if not shutil.which("git"):
        return None
    top = _git(folder, "rev-parse", "--show-toplevel")
    if top is None:
        return None
    root = Path(top).resolve()
    name = path.relative_to(root).as_posix()
    if _git(root, "--literal-pathspecs", "ls-files", "--", name):
        raise ValueError("git tracks it, and it would get a path of this machine. Run `git rm --cached` on it first")
    if _is_ignored(root, name):
        return None
    # Unlike .gitignore, this list is not committed, so the project does not change for anybody else.
    excludes = root / (_git(root, "rev-parse", "--git-path", "info/exclude") or ".git/info/exclude")
    excludes.parent.mkdir(exist_ok=True)
    pattern = re.sub(r"([\\*?\[])", r"\\\1", name)
    with excludes.open("ab") as file:
        file.write(os.fsencode(f"\n/{pattern}\n"))
    if not _is_ignored(root, name):
        raise ValueError("a `!` line in a .gitignore has git pick it up, and it would get a path of this machine")
    return excludes


def _is_ignored(root: Path, name: str) -> bool:
    return _git(root, "check-ignore", "--quiet", "--", f"./{name}") is not None


def _git(folder: Path, *arguments: str) -> str | None:
    """Return what git printed, or None if it failed."""
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    result = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return None if result.returncode else os.fsdecode(result.stdout).rstrip("\r\n")
