"""What the readers of one process share: the store, the shelf, prices and the registry."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from zlib import crc32

from msgspec import msgpack
from msgspec.structs import replace

from agenttop.claude.liveness import LifeSigns, liveness, read_registry
from agenttop.claude.values import signature
from agenttop.cost import price_list
from agenttop.cost.price_list import Schedule
from agenttop.cost.prices import Prices
from agenttop.model.session import Liveness
from agenttop.sessions.environments import Environments
from agenttop.sessions.header_cache import HeaderCache
from agenttop.sessions.locator import SessionLocator
from agenttop.sessions.store import Blob, Store
from agenttop.world import World


class SharedResources:
    def __init__(self, world: World) -> None:
        self.world = world
        self.store = Store(None if world.cache and world.is_in_config(world.cache) else world.cache)
        self.header_cache = HeaderCache(self.store)
        self.locator = SessionLocator(world.claude_dir, self.header_cache)
        self.prices = Prices(world.options.prices, self._resolve)
        self.environments = Environments(world)
        self.registry = read_registry(world.claude_dir)
        self._list_stamp = ""
        with suppress(OSError):
            self._list_stamp = str(signature(os.stat(price_list.package_file()))[1:])
        self.price_stamp = crc32(ascii((self._list_stamp, world.options.prices)).encode())

    def liveness(self, session: str, panes: Iterable[str], signs: LifeSigns, now: float) -> Liveness:
        """A teammate in a pane has a process of its own, which can ask for a permission or outlive its lead."""
        own = liveness(self.registry.get(session, ()), self.world.probe, signs, now)
        for pane in filter(None, map(self.registry.get, panes)):
            if (its := liveness(pane, self.world.probe, signs, now)).live:
                own = replace(own, waiting_for=own.waiting_for or its.waiting_for) if own.live else its
        return own

    def _resolve(self, model: str, endpoint: str) -> Schedule:
        key = f"{model} {endpoint}"
        if kept := self.store.get("prices", key):
            stamp, schedule = msgpack.decode(kept, type=tuple[str, Schedule])
            if stamp == self._list_stamp:
                return schedule
        schedule = price_list.resolve(model, endpoint)
        self.store.put([Blob(kind="prices", key=key, data=msgpack.encode((self._list_stamp, schedule)))])
        return schedule
