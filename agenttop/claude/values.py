"""Claude Code's files are internal and change: any field may be missing, or hold anything."""

from __future__ import annotations

import errno
import os
import stat
from typing import Any

import orjson

Json = dict[str, Any]
Signature = tuple[int, int, int]  # Which file, how long, and when it last changed.

MAX_COUNT = 10**12
MAX_JSON_BYTES = 4 << 20
_FOR_READING = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NONBLOCK", "O_NOCTTY", "O_BINARY"))
_63_BITS = (1 << 63) - 1


def as_dict(value: object) -> Json:
    return value if type(value) is dict else {}


def as_list(value: object) -> list[Any]:
    return value if type(value) is list else []


def as_str(value: object) -> str:
    return value if type(value) is str else ""


def as_strings(value: object) -> list[str]:
    return [item for item in as_list(value) if type(item) is str]


def as_count(value: object) -> int:
    return value if type(value) is int and 0 < value < MAX_COUNT else 0


def as_size(value: object) -> int | None:
    """A positive whole number as people write it: also in quotes, or read by YAML as a float."""
    text = str(value).strip().removesuffix(".0") if isinstance(value, str | int | float) else ""
    return int(text) or None if text.isdecimal() and len(text) < 12 else None


def open_regular(path: str | os.PathLike[str]) -> tuple[int, int]:
    """A descriptor for the caller to close, and the size. A FIFO would block for ever, and a device never end."""
    file = os.open(path, _FOR_READING)
    if not stat.S_ISREG((status := os.fstat(file)).st_mode):
        os.close(file)
        raise OSError(errno.EINVAL, "not a regular file")
    return file, status.st_size


def read_at(file: int, offset: int, length: int) -> bytes:
    os.lseek(file, offset, os.SEEK_SET)
    return os.read(file, length)


def read_bytes(path: str | os.PathLike[str], limit: int) -> bytes:
    file, size = open_regular(path)
    try:
        if size > limit:
            raise OSError(errno.EFBIG, f"larger than {limit >> 20} MB")
        return os.read(file, size)
    finally:
        os.close(file)


def read_small(path: str | os.PathLike[str], limit: int) -> str:
    return read_bytes(path, limit).decode("utf-8-sig", "replace")


def signature(status: os.stat_result) -> Signature:
    """Changes whenever the file's content or permissions do."""
    return status.st_ino & _63_BITS, status.st_size, max(status.st_mtime_ns, status.st_ctime_ns) & _63_BITS


def read_json(path: str | os.PathLike[str]) -> Json:
    """Raises OSError or ValueError."""
    value = orjson.loads(read_small(path, MAX_JSON_BYTES).strip() or "{}")
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def cause_of(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
