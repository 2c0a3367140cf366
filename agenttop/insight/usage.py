"""Spend across sessions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import datetime, tzinfo
from functools import cache

from agenttop.model.summary import Summary
from agenttop.model.usage import Request, Spend

GROUPINGS = ("type", "model", "depth", "session", "day")
_QUARTER_HOUR = 900  # Every time zone's midnight falls on one.


def usage_by(summaries: Iterable[Summary], by: str, since: float, zone: tzinfo | None) -> dict[str | int, Spend]:
    """Days and depths in order, the rest with the costliest first."""
    day: Callable[[float], str] = cache(lambda n: datetime.fromtimestamp(n * _QUARTER_HOUR, zone).date().isoformat())
    groups: dict[str | int, list[Request]] = {}
    short: set[str | int] = set()  # Rows that lack an agent's file.
    for summary in summaries:
        for run in summary.runs:
            requests = [request for request in run.requests if request.at >= since]
            key = run.depth if by == "depth" else summary.id if by == "session" else run.type or "unknown"
            if run.own.lower_bound and not any(r.lower_bound for r in run.requests) and (run.started or 0) >= since:
                place = "unknown" if by == "model" else day((run.started or 0) // _QUARTER_HOUR) if by == "day" else key
                short.add(place)
                groups.setdefault(place, [])
            if by in ("model", "day"):
                for request in requests:
                    groups.setdefault(request.model if by == "model" else day(request.at // _QUARTER_HOUR), []).append(
                        request
                    )
            elif requests:
                groups.setdefault(key, []).extend(requests)
    spends = {key: Spend.of(requests) for key, requests in groups.items()}
    rows = sorted((key, spend._replace(lower_bound=True) if key in short else spend) for key, spend in spends.items())
    return dict(rows if by in ("day", "depth") else sorted(rows, key=lambda row: -row[1].priced))
