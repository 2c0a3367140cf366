"""The outside of the isolation: says what may be seen in it, and starts one scene there."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec

from contract.ledger import Outcome

NAMESPACES = ("user", "net", "mnt", "pid", "ipc", "uts")
NOT_ISOLATED = 3  # The exit code of a run that never started Claude Code.
_CHECKOUT = Path(__file__).resolve().parent.parent
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/ld.so.cache", "/etc/alternatives")
_SOURCE = ("agenttop", "contract", "themes", "tui", "widgets")
_NEEDS = (
    "It needs unprivileged user namespaces. Containers often forbid them, and so does Ubuntu from 24.04 "
    "while kernel.apparmor_restrict_unprivileged_userns is 1"
)


class NotIsolated(Exception):
    """Claude Code was not started."""


class Plan(msgspec.Struct, kw_only=True):
    scene: str
    program: str
    folder: str  # The only place outside that can be written.
    shown: list[str]  # Read-only, each at its own path.
    hidden: dict[str, tuple[int, int]]  # The device and inode of each path that must not be found inside.
    namespaces: dict[str, str]  # Those that must have been left.


def identity(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_dev, found.st_ino


def namespaces() -> dict[str, str]:
    return {name: os.readlink(f"/proc/self/ns/{name}") for name in NAMESPACES}


def unshare() -> list[str]:
    """The start of a command that runs in new namespaces. Raises NotIsolated."""
    if sys.platform != "linux":
        raise NotIsolated("only Linux's namespaces can isolate it, so use a Linux machine or virtual machine")
    if (program := shutil.which("unshare")) is None:
        raise NotIsolated("`unshare` is not on the PATH: install util-linux")
    command = [program, "--map-root-user", "--net", "--mount", "--pid", "--ipc", "--uts", "--kill-child"]
    if (trial := subprocess.run([*command, "true"], capture_output=True, text=True)).returncode:
        raise NotIsolated(f"{trial.stderr.strip()}. {_NEEDS}")
    return command


def perform(scene: str, program: Path, folder: Path) -> Outcome:
    """Raises NotIsolated."""
    folder.mkdir()
    python = {sys.prefix, sys.base_prefix, str(Path(sys.executable).resolve().parent.parent)}
    shown = [*_SYSTEM, *sorted(python), *(str(_CHECKOUT / name) for name in _SOURCE)]
    home = Path.home()
    private = ("/", home, home / ".claude", home / ".claude.json", os.environ.get("CLAUDE_CONFIG_DIR") or home)
    plan = Plan(
        scene=scene,
        program=str(program),
        folder=str(folder),
        shown=[path for path in shown if os.path.exists(path)],
        hidden={path: found for path in map(os.path.realpath, private) if (found := identity(path))},
        namespaces=namespaces(),
    )
    command = [*unshare(), sys.executable, "-B", "-m", "contract.inside"]
    done = subprocess.run(command, input=msgspec.json.encode(plan), capture_output=True, cwd=_CHECKOUT, env={})
    said = done.stderr.decode(errors="replace").strip()
    if done.returncode == NOT_ISOLATED:
        raise NotIsolated(said)
    if done.returncode:
        raise RuntimeError(f"the scene {scene} broke down:\n{said}")
    return msgspec.json.decode(done.stdout, type=Outcome)
