"""Describes what the status line keeps of a session in its digest."""

from __future__ import annotations

from typing import NamedTuple


class StatusSummary(NamedTuple):
    parts: dict[str, str]  # The text of each part of the line, by its name.
    expiries: list[tuple[float, str]]  # When each prompt cache expires, soonest first, and what that costs.
    watched: dict[str, list[int]]  # The stamp of each file whose change would outdate the summary.
    ages: bool  # Whether time alone outdates it.
