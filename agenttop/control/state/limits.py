"""Keeps the readings of a subscription's limits. They are in no transcript: the plugin or the status line brings them.

`keep` records a reading, `five_hour_use` gives the current one, and `history` gives them all.
"""

import json
import os
from typing import NamedTuple

from agenttop.control.state.folder import append, name_for, read, stamp_of, sweep, write

_MOST_PERCENT = 1e4
_LATEST_TIME = 1e10
_MOST_DOLLARS = 1e9
_MOST_HISTORY_BYTES = 200_000  # This holds some 2,000 readings. Beyond it, the older half goes.

FIVE_HOURS = "5h"
WEEK = "7d"

# Each window has a short name and a length in seconds, by Claude Code's key for it.
WINDOWS = {"five_hour": (FIVE_HOURS, 5 * 3600), "seven_day": (WEEK, 7 * 86_400)}


class Use(NamedTuple):
    """A use says how much of one window's allowance was spent when it was read."""

    name: str
    percent: float
    starts_at: float | None
    resets_at: float | None
    read_at: float


class LimitReading(NamedTuple):
    """A reading is a use as one session heard it, with what that session had cost by then."""

    name: str
    percent: float
    resets_at: float | None
    read_at: float
    session: str
    dollars: float | None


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


def five_hour_use(state: str | None, config: str, now: float) -> Use | None:
    """Return the current use of the five-hour limit. There is none on an API key, or once the window has been reset."""
    uses = latest_uses(state, config, now) if state else []
    return next((use for use in uses if use.name == FIVE_HOURS), None)


def keep_from(fields: dict[str, object], state: str | None, config: str, transcript: str, now: float) -> None:
    """Record the uses in the status line's input, if it has any. This raises OSError."""
    uses = uses_in(fields.get("rate_limits"), now)
    cost = fields.get("cost")
    dollars = cost.get("total_cost_usd") if isinstance(cost, dict) else None
    if uses and state:
        keep(state, config, uses, now, transcript, dollars)


def keep(state: str, config: str, uses: list[Use], now: float, transcript: str = "", dollars: object = None) -> None:
    """Record the uses that a session has heard, whether they rose or fell. This raises OSError.

    `dollars` is Claude Code's own total for that session so far.
    """
    latest = {use.name: use for use in latest_uses(state, config, now)}
    news = []
    for use in _newly_heard(state, transcript, uses, now):
        if use.name not in latest or use.read_at >= latest[use.name].read_at:
            latest[use.name] = use
            news.append(use)
    if not news:
        return
    write(_path(state, config), json.dumps(list(latest.values())).encode())
    session = name_for(transcript)[-8:]
    cost = _number_below(dollars, _MOST_DOLLARS)
    readings = [LimitReading(use.name, use.percent, use.resets_at, use.read_at, session, cost) for use in news]
    _add_to_history(_history_path(state, config), readings)


def history(state: str, config: str) -> list[LimitReading]:
    """Return the kept readings of this config folder's account, the oldest first. Damaged ones are left out."""
    readings = []
    for row in read(_history_path(state, config)).splitlines():
        try:
            name, percent, resets_at, read_at, session, dollars = json.loads(row)
            resets_at = _number_below(resets_at, _LATEST_TIME)
            dollars = _number_below(dollars, _MOST_DOLLARS)
            readings.append(LimitReading(str(name), float(percent), resets_at, float(read_at), str(session), dollars))
        except (ValueError, TypeError):
            continue
    return readings


def history_stamp(state: str, config: str) -> list[int]:
    """Return numbers that change with each new reading. There are none if no reading was ever kept."""
    return stamp_of(_history_path(state, config))


def _add_to_history(path: str, readings: list[LimitReading]) -> None:
    rows = "".join([f"{json.dumps(reading)}\n" for reading in readings])
    if append(path, rows.encode()) > _MOST_HISTORY_BYTES:
        kept = read(path).splitlines(keepends=True)
        write(path, b"".join(kept[len(kept) // 2 :]))


def _newly_heard(state: str, transcript: str, uses: list[Use], now: float) -> list[Use]:
    """Return the uses that differ from this session's last report. An idle one repeats what it last heard."""
    folder = os.path.join(state, "limits-reported")
    path = os.path.join(folder, name_for(transcript))
    before = read(path).splitlines()
    reports = {f"{use.name} {use.percent:.1f} {use.resets_at}".encode(): use for use in uses}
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


def _history_path(state: str, config: str) -> str:
    return f"{_path(state, config)}.history"


def _number_below(value: object, limit: float) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 <= value < limit else None
