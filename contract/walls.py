"""The inside of the isolation: makes a root that holds only what the plan shows, and then looks for gaps in it."""

from __future__ import annotations

import ctypes
import fcntl
import os
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

from contract.sandbox import Plan, identity, namespaces

HOME, PROGRAM = Path("/stage/home"), Path("/stage/claude")
_USER = 1000
_LIBC = ctypes.CDLL(None, use_errno=True)
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _DETACH = 0x1, 0x20, 0x1000, 0x4000, 0x2
_NO_SUID_DEV_EXEC = 0xE  # The same bits in statvfs and in mount.
_NEW_USER_AND_MOUNTS = 0x10020000
_GET_FLAGS, _SET_FLAGS, _UP, _INTERFACE = 0x8913, 0x8914, 0x1, struct.Struct("16sH22x")
_OWN_FILES = {
    "etc/passwd": f"keeper:x:{_USER}:{_USER}::{HOME}:/bin/sh\n",
    "etc/group": f"keeper:x:{_USER}:\n",
    "etc/hosts": "127.0.0.1 localhost\n",
}


def build(plan: Plan) -> None:
    """Raises OSError."""
    if shared := _shared_namespaces(plan):
        raise OSError(f"it still shares these namespaces: {shared}")
    root, home = Path(plan.folder, "root"), Path(plan.folder, "home")
    home.mkdir()
    _mount("tmpfs", root)
    for folder in ("tmp", "etc", "dev/shm"):
        (root / folder).mkdir(parents=True)
    for path in plan.shown:
        _show(Path(path), root / path.lstrip("/"))
    _show(Path(plan.program), root / PROGRAM.relative_to("/"))
    _show(home, root / HOME.relative_to("/"), writable=True)
    for device in ("null", "zero", "random", "urandom", "tty"):
        _show(Path("/dev", device), root / "dev" / device, writable=True)
    _mount("devpts", root / "dev/pts", "newinstance,ptmxmode=0666")
    _mount("proc", root / "proc")
    _show(root / "proc/sys", root / "proc/sys")
    (root / "dev/ptmx").symlink_to("pts/ptmx")
    (root / "dev/fd").symlink_to("/proc/self/fd")
    for name, text in _OWN_FILES.items():
        (root / name).write_text(text)
    _interface("lo", _SET_FLAGS, _UP)
    os.chdir(root)
    _system("pivot_root", b".", b".")
    _system("umount2", b".", _DETACH)
    os.chdir("/")
    os.setsid()  # So that /dev/tty is not the user's terminal.
    # A second user namespace has no say over the first one's mounts and network, so none of this can be undone.
    _system("unshare", _NEW_USER_AND_MOUNTS)
    for name in ("uid_map", "gid_map"):
        Path("/proc/self", name).write_text(f"{_USER} 0 1")


def gaps(plan: Plan) -> Iterator[str]:
    """Judged by what can be seen, not by what `build` meant to do."""
    if shared := _shared_namespaces(plan):
        yield f"it shares these namespaces: {shared}"
    if (up := [name for _, name in socket.if_nameindex() if _interface(name, _GET_FLAGS) & _UP]) != ["lo"]:
        yield f"its network has {up}, not only loopback"
    if [name for name in os.listdir("/proc") if name.isdigit()] != ["1"]:
        yield "it sees other processes"
    yield from (f"it sees {path}" for path, outside in plan.hidden.items() if identity(path) == outside)
    yield from (f"it can write in {path}" for path in plan.shown if not os.statvfs(path).f_flag & os.ST_RDONLY)
    if inherited := os.environ.keys() - {"LC_CTYPE"}:  # Python sets that one itself.
        yield f"its environment has {len(inherited)} variables"
    if not HOME.is_dir() or any(HOME.iterdir()):
        yield "it has no empty home"


def _shared_namespaces(plan: Plan) -> str:
    return ", ".join(name for name, own in namespaces().items() if own == plan.namespaces[name])


def _mount(kind: str, place: Path, options: str = "") -> None:
    place.mkdir()
    _system("mount", kind.encode(), bytes(place), kind.encode(), 0, options.encode())


def _show(source: Path, place: Path, writable: bool = False) -> None:
    if not place.exists():
        place.parent.mkdir(parents=True, exist_ok=True)
        place.mkdir() if source.is_dir() else place.touch()
    _system("mount", bytes(source), bytes(place), None, _BIND | _RECURSIVE, None)
    if not writable:
        # Without root, a remount may not drop these.
        kept = os.statvfs(place).f_flag & _NO_SUID_DEV_EXEC
        _system("mount", None, bytes(place), None, _REMOUNT | _BIND | _READ_ONLY | kept, None)


def _interface(name: str, request: int, flags: int = 0) -> int:
    with socket.socket() as handle:
        return int(_INTERFACE.unpack(fcntl.ioctl(handle, request, _INTERFACE.pack(name.encode(), flags)))[1])


def _system(call: str, *arguments: bytes | int | None) -> None:
    if getattr(_LIBC, call)(*(ctypes.c_ulong(each) if isinstance(each, int) else each for each in arguments)):
        raise OSError(ctypes.get_errno(), f"{os.strerror(ctypes.get_errno())}: {call}{arguments}")
