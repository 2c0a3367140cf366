"""A subscription's latest use of its limits. Only the status line is told of it."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

from agenttop.control.state.folder import name_for, read, sweep, write

WINDOWS = {"five_hour": ("5h", 5 * 3600), "seven_day": ("7d", 7 * 86_400)}


class Use(NamedTuple):
    name: str
    percent: float
    starts_at: float | None
    resets_at: float | None
    read_at: float


def uses_in(rate_limits: object, now: float) -> list[Use]:
    """From the status line's input, in which anything may be absent."""
    found = []
    for key, (name, seconds) in WINDOWS.items():
        given = rate_limits.get(key) if isinstance(rate_limits, dict) else None
        if isinstance(given, dict) and (percent := _number(given.get("used_percentage"), 1e4)) is not None:
            end = _number(given.get("resets_at"), 1e10)
            found.append(Use(name, percent, end - seconds if end else None, end, now))
    return found


def latest_uses(state: str, config: str, now: float) -> list[Use]:
    """Of the account that this config folder belongs to. A window that has been reset since is left out."""
    try:
        uses = [Use(*each) for each in json.loads(read(_path(state, config)) or "[]")]
        lengths = dict(WINDOWS.values())
        return [use for use in uses if now < (use.resets_at or use.read_at + lengths[use.name])]
    except (ValueError, TypeError, LookupError):
        return []


def keep(state: str, config: str, uses: list[Use], now: float, transcript: str = "") -> None:
    """Keeps the reading that any session heard last, whether the use rose or fell. Raises OSError."""
    kept = {use.name: use for use in latest_uses(state, config, now)}
    news = {
        use.name: use
        for use in _newly_heard(state, transcript, uses, now)
        if use.name not in kept or use.read_at >= kept[use.name].read_at
    }
    if news:
        write(_path(state, config), json.dumps(list((kept | news).values())).encode())


def _newly_heard(state: str, transcript: str, uses: list[Use], now: float) -> list[Use]:
    """An idle session repeats what it last heard, so only a change from its own last report is news."""
    folder = os.path.join(state, "limits-reported")
    path = os.path.join(folder, name_for(transcript))
    before = read(path).splitlines()
    reports = {f"{use.name} {use.percent} {use.resets_at}".encode(): use for use in uses}
    changed = [use for report, use in reports.items() if report not in before]
    if not changed:
        return []
    write(path, b"\n".join(reports))
    if before:
        return changed
    sweep(folder)
    # A first report may be old, as when the status line is installed beside an idle session.
    if not os.path.exists(transcript):
        return changed
    heard_at = min(now, os.path.getmtime(transcript))
    return [use._replace(read_at=heard_at) for use in changed]


def _path(state: str, config: str) -> str:
    return os.path.join(state, "limits", name_for(os.path.normcase(os.path.realpath(config))))


def _number(value: object, most: float) -> float | None:
    return value if type(value) in (int, float) and isinstance(value, int | float) and 0 <= value < most else None
