"""What the readers of one process share: the store, the locator, the prices and the registry of processes."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING
from zlib import crc32

from msgspec.structs import replace

from agenttop.claude.liveness import LifeSigns, liveness, read_registry
from agenttop.control.state.holds import held_in
from agenttop.cost.prices import Prices
from agenttop.model.session import Liveness
from agenttop.sessions.environments import Environments
from agenttop.sessions.header_cache import HeaderCache
from agenttop.sessions.locator import SessionLocator
from agenttop.sessions.price_cache import PriceCache
from agenttop.sessions.store import Store
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.sessions.history.keeper import History


class SharedResources:
    """One of these serves every reader in a thread."""

    def __init__(self, world: World) -> None:
        self.world = world
        cache_folder = world.cache
        if cache_folder and world.is_in_config(cache_folder):
            cache_folder = None  # We never write under Claude Code's config folder.
        self._cache_folder = cache_folder
        self.store = Store(cache_folder)
        self.header_cache = HeaderCache(self.store)
        self.locator = SessionLocator(world.claude_dir, self.header_cache)
        self.environments = Environments(world)
        self.registry = read_registry(world.claude_dir)

        price_cache = PriceCache(self.store)
        self.prices = Prices(world.options.prices, price_cache.resolve)
        # This changes with any price, and so outdates whatever was stored with costs in it.
        self.price_stamp = crc32(ascii((price_cache.list_version, world.options.prices)).encode())

    @cached_property
    def history(self) -> History | None:
        """This is None where no history is kept. It is imported late, so that hooks do not pay for it."""
        if self.world.history is None:
            return None
        from agenttop.sessions.history.keeper import History

        return History(self.world.history, self.world.claude_dir, self._cache_folder)

    def refresh_registry(self) -> None:
        """Read again which Claude Code processes have registered a session."""
        self.registry = read_registry(self.world.claude_dir)

    def liveness(self, session: str, panes: Iterable[str], signs: LifeSigns, now: float) -> Liveness:
        """Return the liveness of a session together with its teammates, whose session ids are `panes`.

        A teammate in a pane has a process of its own, which can ask for a permission or outlive its lead.
        """
        combined = liveness(self.registry.get(session, ()), self.world.probe, signs, now)
        if not combined.live and not combined.certain and held_in(self.world.state, session, now):
            combined = Liveness(live=True)  # It is quiet only because its agents are held.
        for pane in panes:
            registrations = self.registry.get(pane)
            if not registrations:
                continue
            teammate = liveness(registrations, self.world.probe, signs, now)
            if teammate.live and combined.live:
                combined = replace(combined, waiting_for=combined.waiting_for or teammate.waiting_for)
            elif teammate.live:
                combined = teammate
        return combined
