"""Decides which sessions belong to a project."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Mapping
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
        root = _normalise(str(self.root))
        own_name = _normalise(slug(str(self.root)))
        is_repository = os.path.exists(self.root / ".git")
        up_to_root = self._folders_up_to_root()

        def belongs(cwd: str, is_in_own_folder: bool) -> bool:
            if cwd in up_to_root:
                return True
            if is_repository and cwd.startswith(root + os.sep):
                return True
            # A session that changed folder before its first message is still filed where it began.
            return is_in_own_folder and slug(cwd) != slug(root)

        folders = project_folders(self.world.claude_dir)
        self._header_cache.preload(folders)
        found = []
        for folder in folders:
            is_own_folder = _folder_name(folder) == own_name
            for path in list_folder(folder).mains:
                if belongs(_normalise(self._header_cache.first_cwd(path)), is_own_folder):
                    found.append(path)
        self._header_cache.save()
        return found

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
