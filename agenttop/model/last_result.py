"""This is a cache of one value, for work that most frames would repeat."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class LastResult(Generic[Value]):
    """It remembers the last value. Unlike `lru_cache`, it only compares its key, and need not hash a whole catalog."""

    def __init__(self) -> None:
        self._last: tuple[object, Value] | None = None

    def get(self, key: object, make: Callable[[], Value]) -> Value:
        """Return the last value if its key was equal to this one, and else make a new one."""
        last = self._last
        value = last[1] if last is not None and last[0] == key else make()
        # The newer of two equal keys is the one that the next call will match by identity.
        self._last = (key, value)
        return value
