"""Keeps in the store what genai-prices says of a model, because that package is slow to import.

Only models that the shipped extract lacks come this far: `Prices` tries the user's prices and the extract first.
"""

from __future__ import annotations

import os

from msgspec import msgpack

from agenttop.claude.values import signature
from agenttop.cost import price_list
from agenttop.cost.price_list import Schedule
from agenttop.sessions.store import Blob, Store


class PriceCache:
    """A stored schedule is current while the installed price list is unchanged."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.list_version = _list_version()

    def resolve(self, model: str, endpoint: str) -> Schedule:
        key = f"{model} {endpoint}"
        if stored := self._store.get("prices", key):
            list_version, schedule = msgpack.decode(stored, type=tuple[str, Schedule])
            if list_version == self.list_version:
                return schedule
        schedule = price_list.resolve(model, endpoint)
        self._store.put([Blob(kind="prices", key=key, data=msgpack.encode((self.list_version, schedule)))])
        return schedule


def _list_version() -> str:
    try:
        _, size, changed_at = signature(os.stat(price_list.package_file()))
    except OSError:
        return ""
    return f"{size} {changed_at}"
