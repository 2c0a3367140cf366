"""Which sessions belong to the folder that we were started in."""

from __future__ import annotations

import os
import unicodedata
from contextlib import suppress
from pathlib import Path

from agenttop.claude.layout import Heads, main_transcripts, project_folders, slug
from agenttop.claude.tail import Tail, signature
from agenttop.claude.values import as_time

_TAIL_BYTES = (1 << 14, 1 << 18, 1 << 26)


def folders_up(folder: Path, home: Path) -> list[Path]:
    """The folder and its parents: up to the repository root, or with none to just below the home folder."""
    chain = [folder]
    for parent in folder.parents:
        if os.path.exists(chain[-1] / ".git") or home in (parent, folder) or parent == parent.parent:
            break
        chain.append(parent)
    return chain


class Project:
    def __init__(self, config: Path, folder: Path, home: Path) -> None:
        self.config = config
        self.folder = folder
        self.heads = Heads()
        self._chain = folders_up(folder, home)
        self._times: dict[str, tuple[object, float]] = {}

    @property
    def root(self) -> Path:
        if self._is_repository:
            return self._chain[-1]
        for folder in self._chain:
            signs = (folder / ".claude", folder / "CLAUDE.md", self.config / "projects" / slug(str(folder)))
            if any(map(os.path.exists, signs)):
                return folder
        return self.folder

    @property
    def _is_repository(self) -> bool:
        return os.path.exists(self._chain[-1] / ".git")

    def session_folders(self) -> list[str]:
        own = slug(str(self.root))
        return [folder for folder in project_folders(self.config) if os.path.basename(folder).startswith(own)]

    def transcripts(self) -> list[str]:
        """Different paths share a slug, so each session's own `cwd` decides."""
        root, whole_tree = _normal(str(self.root)), self._is_repository
        near = {_normal(str(folder)) for folder in self._chain if folder.is_relative_to(self.root)}
        found = []
        for folder in self.session_folders():
            exact = os.path.basename(folder) == slug(root)
            for path in main_transcripts(folder):
                cwd = _normal(self.heads.of(path).cwd)
                # A session that changed folder before its first message is still filed where it began.
                moved = exact and slug(cwd) != slug(root)
                if cwd in near or moved or (whole_tree and cwd.startswith(root + os.sep)):
                    found.append(path)
        return found

    def last_times(self) -> dict[str, float]:
        """When each session that has a message last wrote, by its records: copying changes a file's time."""
        times = {}
        for path in self.transcripts():
            if self.heads.of(path).teammate:
                continue  # It is shown under its lead.
            with suppress(OSError):
                status = os.stat(path)
                if self._times.get(path, (None, 0))[0] != signature(status):
                    self._times[path] = signature(status), last_time(path)
                if self._times[path][1]:
                    times[path] = self._times[path][1]
        return times

    def newest(self) -> str | None:
        times = self.last_times()
        return max(times, key=lambda path: (times[path], path), default=None)


def _normal(path: str) -> str:
    return os.path.normcase(unicodedata.normalize("NFC", path))


def last_time(path: str) -> float:
    """From the end of the file. 0 if it has no time, or cannot be read."""
    with suppress(OSError):
        size = os.path.getsize(path)
        for length in _TAIL_BYTES:
            times = [as_time(row.get("timestamp")) or 0.0 for _, row in Tail(path, max(0, size - length)).read()]
            if any(times) or length >= size:
                return max(times, default=0.0)
    return 0.0
