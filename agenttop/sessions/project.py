"""Which sessions belong to a project."""

from __future__ import annotations

import os
import unicodedata
from pathlib import Path

from agenttop.claude.layout import folders_up, list_folder, project_folders, slug
from agenttop.sessions.header_cache import HeaderCache
from agenttop.world import World


class Project:
    def __init__(self, world: World, header_cache: HeaderCache) -> None:
        self.world, self._header_cache = world, header_cache

    @property
    def root(self) -> Path:
        return self.world.root

    def session_folders(self) -> list[str]:
        own = _normal(slug(str(self.root)))
        return [folder for folder in project_folders(self.world.claude_dir) if _name(folder).startswith(own)]

    def transcripts(self) -> list[str]:
        """Different paths share a slug, so each session's own `cwd` decides.

        Every folder is searched, because a transcript moves with a session that enters a worktree or changes folder.
        """
        top = self.root
        root, whole_tree = _normal(str(top)), os.path.exists(top / ".git")
        near = {
            _normal(str(each)) for each in folders_up(self.world.folder, self.world.home) if each.is_relative_to(top)
        }
        found = []
        folders, own = project_folders(self.world.claude_dir), _normal(slug(str(top)))
        self._header_cache.prepare(folders)
        for folder in folders:
            exact = _name(folder) == own
            for path in list_folder(folder).mains:
                cwd = _normal(self._header_cache.first_cwd(path))
                # A session that changed folder before its first message is still filed where it began.
                if cwd in near or (exact and slug(cwd) != slug(root)) or (whole_tree and cwd.startswith(root + os.sep)):
                    found.append(path)
        self._header_cache.save()
        return found

    def last_times(self) -> dict[str, float]:
        """When each session that has a message last wrote. A teammate is shown under its lead."""
        own = (path for path in self.transcripts() if not self._header_cache.of(path).teammate)
        return {path: at for path in own if (at := self._header_cache.last_at(path))}

    def newest(self) -> str | None:
        times = self.last_times()
        return max(times, key=lambda path: (times[path], path), default=None)


def _name(folder: str) -> str:
    return _normal(os.path.basename(folder))


def _normal(path: str) -> str:
    """Windows ignores case, and VS Code gives the drive's letter in lower case."""
    return os.path.normcase(unicodedata.normalize("NFC", path))
