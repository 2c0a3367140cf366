"""Numbers, times and names, short enough for a column."""

from __future__ import annotations

import math
import re
from datetime import datetime, tzinfo
from functools import lru_cache
from pathlib import PurePath

from agenttop.model.usage import Spend


def count(number: float) -> str:
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= size * 0.9995:
            return f"{number / size:.{int(number < size * 9.95)}f}".removesuffix(".0") + unit
    return f"{number:.0f}"


def tokens(spend: Spend) -> str:
    return ("≥" if spend.lower_bound else "") + count(spend.tokens.total)


def dollars(amount: float, exact: bool = False) -> str:
    return "<$.001" if 0 < amount < 0.0005 and not exact else f"${amount:,.{_decimals(amount, exact)}f}"


def cost(spend: Spend, exact: bool = False) -> str:
    """A cost that leaves something out starts with ≥, and is rounded down so that this stays true."""
    if not (spend.unpriced or spend.lower_bound):
        return dollars(spend.priced, exact)
    if not spend.priced:
        return "$?"
    scale = 10 ** _decimals(spend.priced, exact)
    return "≥" + dollars(math.floor(spend.priced * scale + 1e-9) / scale, exact)


def lined_up(spend: Spend) -> str:
    return on_the_point(cost(spend))


def on_the_point(amount: str) -> str:
    """Dollars, padded so that the points of a right-aligned column stand in line. From $100 there is none."""
    return amount + " " * (3 - len(amount.partition(".")[2])) if "." in amount else amount + " "


def _decimals(amount: float, exact: bool) -> int:
    return 4 if exact else 3 if 0 < amount < 0.0095 else 2 if amount < 99.995 else 0


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    whole = int(seconds)
    if whole < 60:
        return f"{whole}s"
    if whole < 3600:
        return f"{whole // 60}m{whole % 60:02}"
    return f"{whole // 3600}h{whole // 60 % 60:02}" if whole < 100 * 3600 else f"{whole // 86_400}d"


def brief_duration(seconds: float) -> str:
    return f"{max(seconds, 0):.1f}s" if seconds < 9.95 else duration(max(seconds, 10))


def clock(at: float, zone: tzinfo | None, pattern: str = "%H:%M:%S") -> str:
    return datetime.fromtimestamp(at, zone).strftime(pattern)


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def plural(number: int, noun: str, several: str = "") -> str:
    return f"{number:,} {noun if number == 1 else several or noun + 's'}"


@lru_cache(maxsize=256)
def model(name: str) -> str:
    return re.sub(r"^.*claude-|[-@]\d{8}.*$", "", name) or name


def folder_name(path: str | None) -> str:
    return (path or "").replace("\\", "/").rstrip("/").rpartition("/")[2]


def short_path(path: str, project: PurePath | None, home: PurePath) -> str:
    full = PurePath(path)
    if project and project in full.parents:
        return full.relative_to(project).as_posix()
    return ("~" / full.relative_to(home)).as_posix() if full.is_relative_to(home) else path


def age(seconds: float) -> str:
    unit, size = next((pair for pair in (("d", 86_400), ("h", 3600), ("m", 60)) if seconds >= pair[1]), ("s", 1))
    return f"{max(0, int(seconds // size))}{unit}"
