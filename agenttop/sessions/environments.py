"""Finds the environment that the settings give to the sessions of each folder."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.model.environment import Environment
from agenttop.world import World

_FRESH_SECONDS = 5  # Thousands of sessions can share a folder, and the screen asks at every frame.


class _Reading(NamedTuple):
    """A folder's environment, and when it was read by the monotonic clock."""

    at: float
    environment: Environment


class Environments:
    """Remembers each folder's environment for a few seconds."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._readings: dict[str | None, _Reading] = {}

    def of(self, cwd: str | None) -> Environment:
        now = time.monotonic()
        reading = self._readings.get(cwd)
        if reading is None or now - reading.at > _FRESH_SECONDS:
            settings = self._world_in(cwd).definitions().settings()
            reading = _Reading(now, settings.environment)
            self._readings[cwd] = reading
        return reading.environment

    def _world_in(self, cwd: str | None) -> World:
        if not cwd or "\0" in cwd:
            return self._world
        # A project that was moved or mounted goes by the folder that the user names for it.
        if self._world.is_folder_named and not os.path.isdir(cwd):
            return self._world
        return replace(self._world, folder=Path(os.path.abspath(cwd)))
