"""These functions read Claude Code's files warily.

Those files are internal and change, so any field may be missing, or hold anything. Each `as_` function returns an empty
value in place of one of the wrong type.
"""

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
_MAX_SIZE_DIGITS = 11
# Each system has only some of these flags.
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
    """Return a positive whole number as people write it: also in quotes, or read by YAML as a float."""
    if not isinstance(value, str | int | float):
        return None
    digits = str(value).strip().removesuffix(".0")
    if not digits.isdecimal() or len(digits) > _MAX_SIZE_DIGITS:
        return None
    return int(digits) or None


def open_regular(path: str | os.PathLike[str]) -> tuple[int, int]:
    """Return a descriptor for the caller to close, and the file's size.

    Anything but a regular file is refused, since a FIFO would block for ever and a device never end.
    """
    file = os.open(path, _FOR_READING)
    status = os.fstat(file)
    if not stat.S_ISREG(status.st_mode):
        os.close(file)
        raise OSError(errno.EINVAL, "not a regular file")
    return file, status.st_size


def read_at(file: int, offset: int, length: int) -> bytes:
    os.lseek(file, offset, os.SEEK_SET)
    return os.read(file, length)


def read_bytes(path: str | os.PathLike[str], limit: int) -> bytes:
    """Read a whole file, or raise OSError if it has more than `limit` bytes."""
    file, size = open_regular(path)
    try:
        if size > limit:
            raise OSError(errno.EFBIG, f"larger than {limit >> 20} MB")
        return os.read(file, size)
    finally:
        os.close(file)


def read_small(path: str | os.PathLike[str], limit: int) -> str:
    """Read a whole file as text, without any byte order mark."""
    return read_bytes(path, limit).decode("utf-8-sig", "replace")


def signature(status: os.stat_result) -> Signature:
    """Return what changes whenever the file's content or permissions do."""
    changed_at = max(status.st_mtime_ns, status.st_ctime_ns)
    return status.st_ino & _63_BITS, status.st_size, changed_at & _63_BITS


def read_json(path: str | os.PathLike[str]) -> Json:
    """Read a JSON object, or raise OSError or ValueError. An empty file is an empty object."""
    value = orjson.loads(read_small(path, MAX_JSON_BYTES).strip() or "{}")
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def cause_of(error: Exception) -> str:
    """Return an error's cause in words for the user, without its number or path."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error)
