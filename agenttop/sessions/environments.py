"""The environment that the settings give to the sessions of each folder."""

from __future__ import annotations

import os
import time
from pathlib import Path

from msgspec.structs import replace

from agenttop.model.environment import Environment
from agenttop.world import World

_FRESH_SECONDS = 5  # Thousands of sessions can share a folder, and the screen asks at every frame.


class Environments:
    def __init__(self, world: World) -> None:
        self._world = world
        self._known: dict[str | None, tuple[float, Environment]] = {}

    def of(self, cwd: str | None) -> Environment:
        known, now = self._known.get(cwd), time.monotonic()
        if known is None or now - known[0] > _FRESH_SECONDS:
            settings = self._world_in(cwd).definitions().settings()
            known = self._known[cwd] = now, settings.environment
        return known[1]

    def _world_in(self, cwd: str | None) -> World:
        """A project that was moved or mounted goes by the folder that the user names for it."""
        if not cwd or "\0" in cwd:
            return self._world
        if self._world.is_folder_named and not os.path.isdir(cwd):
            return self._world
        return replace(self._world, folder=Path(os.path.abspath(cwd)))
