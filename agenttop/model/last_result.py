"""A cache of one, for work that most frames would repeat."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class LastResult(Generic[Value]):
    """Unlike `lru_cache`, it only compares its key, and need not hash a whole catalog."""

    def __init__(self) -> None:
        self._kept: tuple[object, Value] | None = None

    def get(self, key: object, make: Callable[[], Value]) -> Value:
        kept = self._kept
        value = kept[1] if kept is not None and kept[0] == key else make()
        self._kept = key, value  # The newer of two equal keys is the one that the next call will match by identity.
        return value
