"""Everything outside the program that it depends on, so that tests and the demo can hand in their own."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agenttop.claude.layout import Heads, NoSuchSession, find_session, session_files
from agenttop.claude.liveness import Probe, probe_process, read_registry
from agenttop.claude.project import Project
from agenttop.config import Config, load_config
from agenttop.cost import prices
from agenttop.folders import cache_folder, preferences_folder
from agenttop.library.reader import SessionReader
from agenttop.model.session import Inheritance, Session
from agenttop.model.usage import Pricer

if TYPE_CHECKING:
    from agenttop.claude.definitions.catalog import Definitions


class World(NamedTuple):
    config: Path
    folder: Path  # The project, or a folder inside it.
    home: Path
    managed: Path | None = None  # None for this system's.
    clock: Callable[[], float] = time.time
    zone: tzinfo | None = None  # None for the local one.
    probe: Probe = probe_process
    options: Config = Config()
    cache: Path | None = None

    @classmethod
    def here(cls, config: str | None, project: str | None) -> World:
        """Raises ConfigError."""
        home = Path.home()
        config = config or os.environ.get("CLAUDE_CONFIG_DIR") or str(home / ".claude")
        return cls(
            Path(os.path.abspath(os.path.expanduser(config))),
            _real(project or "."),
            _real(str(home)),
            options=load_config(preferences_folder()),
            cache=cache_folder(),
        )

    @property
    def price(self) -> Pricer:
        return prices.OwnPrices(self.options.prices) if self.options.prices else prices.price

    def at_session(self, transcript: str) -> World:
        """With the session's own folder as the project."""
        heads = Heads()
        cwd = heads.of(transcript).cwd or next(
            filter(
                None,
                (
                    heads.of(path).cwd
                    for path in session_files(self.config, transcript, heads)
                    if path.endswith(".jsonl")
                ),
            ),
            "",
        )
        return self._replace(folder=Path(cwd)) if os.path.isabs(cwd) and "\0" not in cwd else self

    def is_in_config(self, path: Path) -> bool:
        """agenttop never writes there."""
        return path.resolve().is_relative_to(self.config.resolve())

    def project(self) -> Project:
        return Project(self.config, self.folder, self.home)

    def definitions(self) -> Definitions:
        from agenttop.claude.definitions.catalog import Definitions, managed_folder  # YAML is slow to import.

        return Definitions(self.config, self.folder, self.home, self.managed or managed_folder())

    def find(self, name: str | None) -> str:
        """The named session's transcript, or that of the project's newest. Raises NoSuchSession."""
        if name:
            return find_session(self.config, name)
        project = self.project()
        if (newest := project.newest()) is None:
            raise NoSuchSession(f"no session of {project.root} in {self.config / 'projects'}")
        return newest

    def read(self, transcript: str, inheritance: Inheritance | None = None) -> Session:
        reader, now = SessionReader(self.config, transcript, self.price), self.clock()
        reader.inheritance = inheritance
        reader.scan()
        reader.read()
        return reader.snapshot(reader.liveness(read_registry(self.config), self.probe, now), now)


def _real(path: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))
