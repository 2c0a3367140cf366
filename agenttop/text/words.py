"""Numbers, times and names, short enough for a column."""

from __future__ import annotations

import math
import re
from datetime import datetime, tzinfo
from functools import lru_cache
from pathlib import PurePath

from agenttop.model.usage import Spend

_MINUTE = 60
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
_HALF_A_PERCENT = 0.005


def count(number: float) -> str:
    """Write a number in at most four characters, such as 950, 1.2k or 34M."""
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= size * 0.9995:  # From here on, the smaller unit would round to 1000.
            decimals = 1 if number < size * 9.95 else 0
            return f"{number / size:.{decimals}f}".removesuffix(".0") + unit
    return f"{number:.0f}"


def tokens(spend: Spend) -> str:
    return ("≥" if spend.lower_bound else "") + count(spend.tokens.total)


def dollars(amount: float, exact: bool = False) -> str:
    if 0 < amount < 0.0005 and not exact:
        return "<$.001"
    return f"${amount:,.{_decimals(amount, exact)}f}"


def cost(spend: Spend, exact: bool = False) -> str:
    """A cost that leaves something out starts with ≥, and is rounded down so that this stays true."""
    if not (spend.unpriced or spend.lower_bound):
        return dollars(spend.priced, exact)
    if not spend.priced:
        return "$?"
    scale = 10 ** _decimals(spend.priced, exact)
    return "≥" + dollars(math.floor(spend.priced * scale + 1e-9) / scale, exact)


def lined_up(spend: Spend) -> str:
    """Write a cost for a right-aligned column."""
    return on_the_point(cost(spend))


def on_the_point(amount: str) -> str:
    """Pad dollars so that the points of a right-aligned column stand in line. From $100 there is no point."""
    _, point, decimals = amount.partition(".")
    if not point:
        return amount + " "
    return amount + " " * (3 - len(decimals))


def _decimals(amount: float, exact: bool) -> int:
    """Return how many decimals to show. The limits are the amounts that round to a cent and to $100."""
    if exact:
        return 4
    if 0 < amount < 0.0095:
        return 3
    if amount < 99.995:
        return 2
    return 0


def duration(seconds: float | None) -> str:
    """Write a duration as 45s, 3m07, 2h15 or 5d."""
    if seconds is None:
        return ""
    whole = int(seconds)
    if whole < _MINUTE:
        return f"{whole}s"
    if whole < _HOUR:
        return f"{whole // _MINUTE}m{whole % _MINUTE:02}"
    if whole < 100 * _HOUR:
        return f"{whole // _HOUR}h{whole % _HOUR // _MINUTE:02}"
    return f"{whole // _DAY}d"


def brief_duration(seconds: float) -> str:
    """Write a duration, with tenths of a second if it is under ten seconds."""
    if seconds < 9.95:
        return f"{max(seconds, 0):.1f}s"
    return duration(max(seconds, 10))


def clock(at: float, zone: tzinfo | None, pattern: str = "%H:%M:%S") -> str:
    return datetime.fromtimestamp(at, zone).strftime(pattern)


def percent(share: float | None) -> str:
    """Write a share in whole percent. One that would be rounded to nothing is written as <1%."""
    if share is None:
        return ""
    if 0 < share <= _HALF_A_PERCENT:
        return "<1%"
    return f"{share:.0%}"


def plural(number: int, noun: str, several: str = "") -> str:
    """Write a number with its noun. `several` is the plural, where that does not just add an s."""
    if number != 1:
        noun = several or f"{noun}s"
    return f"{number:,} {noun}"


@lru_cache(maxsize=256)
def model(name: str) -> str:
    """Return a model's name without its provider's prefix and its date."""
    return re.sub(r"^.*claude-|[-@]\d{8}.*$", "", name) or name


def folder_name(path: str | None) -> str:
    """Return the last part of a path, whichever system wrote it."""
    return (path or "").replace("\\", "/").rstrip("/").rpartition("/")[2]


def short_path(path: str, project: PurePath | None, home: PurePath) -> str:
    """Write a path relative to the project, or else to the home folder, if it lies in either."""
    full = PurePath(path)
    if project and project in full.parents:
        return full.relative_to(project).as_posix()
    if full.is_relative_to(home):
        return ("~" / full.relative_to(home)).as_posix()
    return path


def age(seconds: float) -> str:
    """Write a time span in its largest whole unit, such as 3h."""
    for unit, size in (("d", _DAY), ("h", _HOUR), ("m", _MINUTE)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"
