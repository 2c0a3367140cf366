"""Tells which paths have changed. It only reports them: the reader thread does the reading."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Opens and closes are left out, or our own reads would wake us. Files in a new folder send only Created.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class _WatchedFolder(NamedTuple):
    """A folder that the system is asked to watch."""

    path: str
    recursive: bool


class Watcher(events.FileSystemEventHandler):
    """Calls `on_change`, on watchdog's thread, with each changed path that is at, below or above a target."""

    def __init__(self, on_change: Callable[[str], None]) -> None:
        self._on_change = on_change
        self._targets: tuple[str, ...] = ()  # Each ends in a separator.
        self._watches: dict[_WatchedFolder, ObservedWatch] = {}
        self._removed: set[str] = set()  # A watch dies with its folder, even if one of that name comes back.
        self._real_paths: dict[str, str] = {}  # This has where each watched folder lies, once links are followed.
        self._observer = Observer()
        self._observer.start()

    def watch(self, targets: Mapping[Path, bool]) -> bool:
        """Watch these paths, recursively where True, whether they exist or not. Return False if some cannot be."""
        self._targets = tuple(f"{target}{os.sep}" for target in targets)
        wanted = {_folder_to_watch(target, recursive) for target, recursive in targets.items()}
        self._real_paths = {folder.path: os.path.realpath(folder.path) for folder in wanted}
        removed = self._removed
        self._removed = set()
        for folder in list(self._watches):
            if folder not in wanted or folder.path in removed:
                with suppress(KeyError, OSError):
                    self._observer.unschedule(self._watches.pop(folder))
        for folder in wanted - self._watches.keys():
            with suppress(OSError):
                self._start_watching(folder)
        return wanted == self._watches.keys()

    def close(self) -> None:
        self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        sources = self._names_for(event.src_path)
        if event.event_type in (events.EVENT_TYPE_DELETED, events.EVENT_TYPE_MOVED):
            self._note_removed(sources)
        for path in (*sources, *self._names_for(event.dest_path)):
            if self._concerns_a_target(path):
                self._on_change(path)

    def _start_watching(self, folder: _WatchedFolder) -> None:
        watch = self._observer.schedule(self, folder.path, recursive=folder.recursive, event_filter=_CHANGES)
        self._watches[folder] = watch
        self._on_change(folder.path)  # It may have changed before the watch began.

    def _note_removed(self, paths: set[str]) -> None:
        prefixes = tuple(path + os.sep for path in paths)
        for folder in list(self._watches):
            if (folder.path + os.sep).startswith(prefixes):
                self._removed.add(folder.path)

    def _concerns_a_target(self, path: str) -> bool:
        prefix = path + os.sep
        return prefix.startswith(self._targets) or any(target.startswith(prefix) for target in self._targets)

    def _names_for(self, reported: str | bytes) -> set[str]:
        """Return the path as reported and as watched. macOS reports real paths, which the reader does not know."""
        path = os.fsdecode(reported)
        if not path:
            return set()
        names = {path}
        for watched, real in self._real_paths.items():
            if (path + os.sep).startswith(real + os.sep):
                names.add(watched + path.removeprefix(real))
        return names


def _folder_to_watch(target: Path, recursive: bool) -> _WatchedFolder:
    """A target that is not a folder, or not one yet, is watched through the nearest folder above it."""
    for folder in (target, *target.parents):
        if os.path.isdir(folder):
            return _WatchedFolder(str(folder), recursive and folder == target)
    return _WatchedFolder(str(target), recursive)
