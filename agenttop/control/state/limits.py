"""Keeps a subscription's latest use of its limits. Claude Code tells only the status line of it."""

import json
import os
from typing import NamedTuple

from agenttop.control.state.folder import name_for, read, sweep, write

_MOST_PERCENT = 1e4
_LATEST_TIME = 1e10

# Each window has a short name and a length in seconds, by Claude Code's key for it.
WINDOWS = {"five_hour": ("5h", 5 * 3600), "seven_day": ("7d", 7 * 86_400)}


class Use(NamedTuple):
    """A use says how much of one window's allowance was spent when it was read."""

    name: str
    percent: float
    starts_at: float | None
    resets_at: float | None
    read_at: float


def uses_in(rate_limits: object, now: float) -> list[Use]:
    """Return the uses in the status line's input, in which anything may be absent."""
    if not isinstance(rate_limits, dict):
        return []
    uses = []
    for key, (name, seconds) in WINDOWS.items():
        window = rate_limits.get(key)
        if not isinstance(window, dict):
            continue
        percent = _number_below(window.get("used_percentage"), _MOST_PERCENT)
        if percent is None:
            continue
        resets_at = _number_below(window.get("resets_at"), _LATEST_TIME)
        starts_at = resets_at - seconds if resets_at else None
        uses.append(Use(name, percent, starts_at, resets_at, now))
    return uses


def latest_uses(state: str, config: str, now: float) -> list[Use]:
    """Return the uses of this config folder's account. A window that has been reset since is left out."""
    try:
        uses = [Use(*fields) for fields in json.loads(read(_path(state, config)) or "[]")]
        lengths = dict(WINDOWS.values())
        return [use for use in uses if now < (use.resets_at or use.read_at + lengths[use.name])]
    except (ValueError, TypeError, LookupError):
        return []


def keep(state: str, config: str, uses: list[Use], now: float, transcript: str = "") -> None:
    """Keep the reading that any session heard last, whether the use rose or fell. This raises OSError."""
    latest = {use.name: use for use in latest_uses(state, config, now)}
    has_changed = False
    for use in _newly_heard(state, transcript, uses, now):
        if use.name not in latest or use.read_at >= latest[use.name].read_at:
            latest[use.name] = use
            has_changed = True
    if has_changed:
        write(_path(state, config), json.dumps(list(latest.values())).encode())


def _newly_heard(state: str, transcript: str, uses: list[Use], now: float) -> list[Use]:
    """Return the uses that differ from this session's last report. An idle one repeats what it last heard."""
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


def _number_below(value: object, limit: float) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 <= value < limit else None
