"""This module names and compares Claude Code's releases."""

import re

CHECKED = "2.1.358"  # The contract test holds agenttop to this one.


def release_of(version: str | None) -> tuple[int, ...]:
    """Return a version's numbers, such as (2, 1, 358). An unknown version has none."""
    return tuple(int(number) for number in re.findall(r"\d{1,9}", version or "")[:3])
