"""Words the limits for the header, and for whatever gives points beside dollars."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import tzinfo

from agenttop.model.outlook import Gauge
from agenttop.text import words
from agenttop.text.lines import Part, first_that_fits, fit, joined, line
from agenttop.text.styled import Text

_WARNING_PERCENT = 75
_ERROR_PERCENT = 90
_SECONDS_NEEDING_A_WEEKDAY = 20 * 3600


def points(amount: float) -> str:
    """Write an estimate of percentage points of the five-hour limit, as ~0.4 pts or ~12 pts."""
    if amount < 0.05:
        return "~0 pts"
    decimals = 1 if amount < 9.95 else 0
    return f"~{amount:,.{decimals}f} pts"


def points_of_limit(dollars: float, weight: float | None) -> str | None:
    """Say what these dollars take of the five-hour limit, if that is known."""
    if not weight or not dollars:
        return None
    return f"{points(dollars * weight)} of 5h"


def weight_note(weight: float) -> str:
    return f"pts: points of the 5h limit's 100, at {points(weight)} a dollar by your readings."


def percent_style(percent: float) -> str:
    if percent >= _ERROR_PERCENT:
        return "error"
    if percent >= _WARNING_PERCENT:
        return "warning"
    return "strong"


def reset_time(resets_at: float | None, now: float, zone: tzinfo | None) -> str | None:
    if not resets_at:
        return None
    pattern = "%H:%M" if resets_at - now < _SECONDS_NEEDING_A_WEEKDAY else "%a %H:%M"
    return f"resets {words.clock(resets_at, zone, pattern)}"


def full_in(minutes: int) -> str:
    if minutes < 60:
        return f"full in ~{minutes}m"
    return f"full in ~{words.duration(minutes * 60)}"


def limits_line(gauges: Sequence[Gauge], zone: tzinfo | None, width: int) -> Text:
    """Return the limits in the fullest wording that fits."""
    # The weekly limit, which comes last, takes the room from the five-hour one only when it is nearly full.
    urgent = gauges[-1] if gauges[-1].percent >= _WARNING_PERCENT else gauges[0]
    choices = [
        [_gauge_text(gauge, zone, with_session=True, with_reset=True) for gauge in gauges],
        [_gauge_text(gauge, zone, with_session=True, with_reset=gauge is urgent) for gauge in gauges],
        [_gauge_text(gauge, zone, with_session=False, with_reset=gauge is urgent) for gauge in gauges],
        [_gauge_text(urgent, zone, with_session=False, with_reset=True)],
    ]
    return fit(first_that_fits([line(" ", joined(texts, "   ")) for texts in choices], width), width)


def _gauge_text(gauge: Gauge, zone: tzinfo | None, with_session: bool, with_reset: bool) -> Text:
    used = line((f"{gauge.name} limit ", "muted"), (f"{gauge.percent:.0f}%", percent_style(gauge.percent)))
    if gauge.minutes_old:
        used = line(used, (f" as of {words.age(gauge.minutes_old * 60)} ago", "muted"))
    parts: list[Part] = [used]
    if with_session and gauge.session_points:
        parts.append(line(("this session ", "muted"), points(gauge.session_points)))
    if gauge.minutes_left:
        parts.append((full_in(gauge.minutes_left), "error" if gauge.is_full_soon else "warning"))
    if with_reset and (reset := reset_time(gauge.resets_at, gauge.read_at + gauge.minutes_old * 60, zone)):
        parts.append((reset, "muted"))
    return joined(parts)
