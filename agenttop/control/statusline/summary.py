"""Describes what the status line keeps of a session in its digest."""

from typing import NamedTuple


class StatusSummary(NamedTuple):
    """A summary holds the line's parts as of one reading, and says what would outdate them."""

    parts: dict[str, str]  # The text of each part of the line, by its name.
    expiries: list[tuple[float, str]]  # When each prompt cache expires, soonest first, and what that costs.
    watched: dict[str, list[int]]  # The stamp of each file whose change would outdate the summary.
    is_outdated_by_time: bool
    idle_expiry: tuple[float, str] | None = None  # The same as an expiry, for a large conversation that is idle.
