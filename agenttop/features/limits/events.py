"""Calls the user back when a limit is about to be full."""

from __future__ import annotations

from agenttop.features.limits.wording import full_in
from agenttop.model.event import Event
from agenttop.model.outlook import LimitOutlook
from agenttop.model.session import Session


def limit_events(outlook: LimitOutlook, session: Session | None) -> tuple[Event, ...]:
    """Return an event for each limit that will soon be full. Each is told once in its window."""
    if session is None:
        return ()
    events = []
    for gauge in outlook.gauges:
        if gauge.minutes_left and gauge.is_full_soon:
            event = Event(
                key=("limit", gauge.name, gauge.resets_at or 0.0),
                at=gauge.read_at + 60 * gauge.minutes_left,  # It lies ahead, so a user who has just come is told too.
                folder=session.cwd or "",
                message=f"The {gauge.name} limit is at {gauge.percent:.0f}%, and {full_in(gauge.minutes_left)}",
            )
            events.append(event)
    return tuple(events)
