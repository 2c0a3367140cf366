"""Fetches a release of Claude Code, and runs none of it."""

from __future__ import annotations

import json
import platform
import shutil
import subprocess
from pathlib import Path

from contract.home import Stuck

_PACKAGE = "@anthropic-ai/claude-code"


def install(version: str, folder: Path) -> tuple[Path, str]:
    """Its program and its release. Raises Stuck."""
    if (npm := shutil.which("npm")) is None:
        raise Stuck("npm is not on the PATH: install Node.js")
    folder.mkdir()
    # The install script only puts the platform's program in place, and we take that from its own package.
    options = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--include=optional"]
    command = [npm, "install", "--prefix", str(folder), *options, f"{_PACKAGE}@{version}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise Stuck(f"npm could not install {_PACKAGE}@{version}:\n{done.stderr.strip()}")
    modules, is_musl = folder / "node_modules", platform.libc_ver()[0] != "glibc"
    release = json.loads((modules / _PACKAGE / "package.json").read_bytes())["version"]
    for program in modules.glob(f"{_PACKAGE}-linux-*/claude"):
        if program.parent.name.endswith("-musl") == is_musl:
            return program, release
    raise Stuck(f"{_PACKAGE}@{release} brought no native program for this machine")
