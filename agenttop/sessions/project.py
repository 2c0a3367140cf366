"""Decides which sessions belong to a project."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from agenttop.claude.layout import folders_up, list_folder, project_folders, slug
from agenttop.sessions.header_cache import HeaderCache
from agenttop.world import World


class Project:
    """The project that a world's folder is in."""

    def __init__(self, world: World, header_cache: HeaderCache) -> None:
        self.world = world
        self._header_cache = header_cache

    @property
    def root(self) -> Path:
        return self.world.root

    def session_folders(self) -> list[str]:
        """Return Claude Code's folders that are named after this project, or after a folder inside it."""
        own_name = _normalise(slug(str(self.root)))
        folders = project_folders(self.world.claude_dir)
        return [folder for folder in folders if _folder_name(folder).startswith(own_name)]

    def transcripts(self) -> list[str]:
        """Return the project's main transcripts.

        Different paths share a slug, so each session's own `cwd` decides. Every folder is searched, because a
        transcript moves with a session that enters a worktree or changes folder.
        """
        belongs = self.scope()
        folders = project_folders(self.world.claude_dir)
        self._header_cache.preload(folders)
        found = []
        for folder in folders:
            place = os.path.basename(folder)
            found += [path for path in list_folder(folder).mains if belongs(place, self._header_cache.first_cwd(path))]
        self._header_cache.save()
        return found

    def scope(self) -> Callable[[str, str | None], bool]:
        """Return a test of whether a session is the project's, by the name of the folder that it is in and its cwd."""
        root = _normalise(str(self.root))
        own_name = _normalise(slug(str(self.root)))
        is_repository = os.path.exists(self.root / ".git")
        up_to_root = self._folders_up_to_root()

        @cache
        def belongs(place: str, cwd: str | None) -> bool:
            cwd = _normalise(cwd or "")
            if cwd in up_to_root:
                return True
            if is_repository and cwd.startswith(root + os.sep):
                return True
            # A session that changed folder before its first message is still filed where it began.
            return _normalise(place) == own_name and slug(cwd) != slug(root)

        return belongs

    def last_times(self) -> dict[str, float]:
        """Return when each session that has a message last wrote. A teammate is left out: it shows under its lead."""
        times = {}
        for path in self.transcripts():
            if self._header_cache.of(path).teammate:
                continue
            if last_at := self._header_cache.last_at(path):
                times[path] = last_at
        return times

    def newest(self) -> str | None:
        return newest_of(self.last_times())

    def _folders_up_to_root(self) -> set[str]:
        root = self.root
        folders = folders_up(self.world.folder, self.world.home)
        return {_normalise(str(folder)) for folder in folders if folder.is_relative_to(root)}


def newest_of(last_times: Mapping[str, float]) -> str | None:
    """Return the transcript that was written to last."""
    return max(last_times, key=lambda path: (last_times[path], path), default=None)


def _folder_name(folder: str) -> str:
    return _normalise(os.path.basename(folder))


def _normalise(path: str) -> str:
    """Make paths comparable. Windows ignores case, and VS Code gives the drive's letter in lower case."""
    return os.path.normcase(unicodedata.normalize("NFC", path))
