"""Holds all that the program needs from outside itself, so that tests and the demo can hand in their own."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from agenttop.claude.file_names import configured_folder
from agenttop.claude.layout import project_root
from agenttop.claude.liveness import Probe, probe_process
from agenttop.config import Config
from agenttop.control.state.folder import state_folder
from agenttop.folders import cache_folder, data_folder

if TYPE_CHECKING:
    from agenttop.claude.definitions.catalog import CatalogLoader


class World(Struct, frozen=True, kw_only=True):
    """A world is the folders, the clock, the process probe and the user's settings that one run works with."""

    claude_dir: Path
    folder: Path  # The project, or a folder inside it.
    is_folder_named: bool = False  # Otherwise it is only where agenttop was started.
    home: Path
    managed: Path | None = None  # None for this system's.
    clock: Callable[[], float] = time.time
    zone: tzinfo | None = None  # None for the local one.
    probe: Probe = probe_process
    options: Config = Config()
    cache: Path | None = None
    history: Path | None = None  # The folder of the history. Hooks that a call waits for have none.
    state: str | None = None  # Where stop orders and a subscription's limits lie.
    is_demo: bool = False

    @classmethod
    def here(cls, config: str | None, project: str | None, options: Config) -> World:
        """Return this machine's world. `config` and `project` are the values of --config-dir and --project."""
        home = Path.home()
        config = config or configured_folder()
        return cls(
            claude_dir=Path(os.path.abspath(os.path.expanduser(config))),
            folder=_real_path(project or "."),
            is_folder_named=bool(project),
            home=_real_path(str(home)),
            options=options,
            cache=cache_folder(),
            state=state_folder(os.path.expanduser(config)),
        )

    def with_history(self) -> World:
        """Return a world that keeps the figures of the sessions that it reads, unless the user has turned that off."""
        if not self.options.history or self.is_in_config(data_folder()):
            return self
        return replace(self, history=data_folder())

    @property
    def root(self) -> Path:
        """This is the project's root folder."""
        return project_root(self.claude_dir, self.folder, self.home)

    def is_in_config(self, path: Path) -> bool:
        """Return whether the path lies under Claude Code's config folder, where agenttop never writes."""
        return path.resolve().is_relative_to(self.claude_dir.resolve())

    def definitions(self) -> CatalogLoader:
        """Return a loader of the project's agent types and settings. It is imported late, as few commands need it."""
        from agenttop.claude.definitions.catalog import CatalogLoader, managed_folder

        return CatalogLoader(self.claude_dir, self.folder, self.home, self.managed or managed_folder())


def _real_path(path: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))
