"""Claude Code's files are internal and change: any field may be missing, or hold anything."""

from __future__ import annotations

import errno
import os
import stat
from datetime import UTC, datetime
from typing import Any, BinaryIO

import orjson

Json = dict[str, Any]

MAX_COUNT = 10**12
MAX_JSON_BYTES = 4 << 20
YEAR_3000 = 32_503_680_000

# Makes a named tuple from all its fields in half the time of its constructor, for what is made once a row.
make = tuple.__new__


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


def as_time(value: Any) -> float | None:
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return seconds if 0 < seconds < YEAR_3000 else None


def open_regular(path: str | os.PathLike[str]) -> BinaryIO:
    """Open for reading. A FIFO would block for ever, and a device never end."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(errno.EINVAL, "not a regular file")
    return open(path, "rb", buffering=1 << 16)


def read_small(path: str | os.PathLike[str], limit: int) -> str:
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise OSError(errno.EFBIG, f"larger than {limit >> 20} MB")
        return file.read().decode("utf-8-sig", "replace")


def read_json(path: str | os.PathLike[str]) -> Json:
    """Raises OSError or ValueError."""
    value = orjson.loads(read_small(path, MAX_JSON_BYTES).strip() or "{}")
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def cause_of(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
