"""A subscriber's five-hour window, as the scripted API reports and enforces it."""

from __future__ import annotations

import time
from collections.abc import Callable

_ROOMY = 0.2
_NEARLY_FULL = 0.95
_FIVE_HOURS = 5 * 3600
_SLOW_SECONDS = 4  # A nearly full window answers this slowly, so that a reading arrives between two requests.


class Window:
    """A window is roomy until `fills_when` is true. It then serves only a few more requests before its reset."""

    fullest_percent = round(100 * _NEARLY_FULL)

    def __init__(self, fills_when: Callable[[], bool], seconds: int, requests_left: int) -> None:
        self.resets_at = 0
        self.refused = 0
        self._fills_when = fills_when
        self._seconds = seconds
        self._requests_left = requests_left
        self._opened_at = int(time.time())

    @property
    def is_nearly_full(self) -> bool:
        return time.time() < self.resets_at

    def admits(self) -> bool:
        """Count a request, and return whether it is served."""
        if not self.resets_at and self._fills_when():
            self.resets_at = int(time.time()) + self._seconds
        if not self.is_nearly_full:
            return True
        self._requests_left -= 1
        if self._requests_left < 0:
            self.refused += 1
            return False
        time.sleep(_SLOW_SECONDS)
        return True

    def headers(self) -> dict[str, str]:
        used = _ROOMY
        resets_at = (self.resets_at or self._opened_at) + _FIVE_HOURS
        if self.is_nearly_full:
            used = _NEARLY_FULL
            resets_at = self.resets_at
        values = {
            "status": "allowed",
            "representative-claim": "five_hour",
            "reset": resets_at,
            "5h-status": "allowed",
            "5h-utilization": used,
            "5h-reset": resets_at,
        }
        return {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in values.items()}
