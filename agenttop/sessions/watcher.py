"""Tells which paths changed. It only marks them: the reader thread does the reading."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Not opens and closes, or our own reads would wake us. Files in a new folder send only Created.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, changed: Callable[[str], None]) -> None:
        self._changed = changed
        self._observer = Observer()
        self._observer.start()
        self._targets: tuple[str, ...] = ()
        self._watches: dict[tuple[str, bool], ObservedWatch] = {}
        self._gone: set[str] = set()
        self._real: dict[str, str] = {}  # Where each watched folder lies, once links are followed.

    def watch(self, targets: Mapping[Path, bool]) -> bool:
        """Watch these paths, recursively where True, whether they exist or not. False if some cannot be watched."""
        self._targets = tuple(f"{target}{os.sep}" for target in targets)
        wanted = set()
        for target, recursive in targets.items():
            folder = next((path for path in (target, *target.parents) if os.path.isdir(path)), target)
            wanted.add((str(folder), recursive and folder == target))
        self._real = {path: os.path.realpath(path) for path, _ in wanted}
        gone, self._gone = self._gone, set()
        for key in [key for key in self._watches if key not in wanted or key[0] in gone]:
            with suppress(KeyError, OSError):
                self._observer.unschedule(self._watches.pop(key))
        for path, recursive in wanted - self._watches.keys():
            with suppress(OSError):
                watch = self._observer.schedule(self, path, recursive=recursive, event_filter=_CHANGES)
                self._watches[path, recursive] = watch
                self._changed(path)  # It may have changed before the watch began.
        return wanted == self._watches.keys()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if event.event_type in (events.EVENT_TYPE_DELETED, events.EVENT_TYPE_MOVED):
            removed = tuple(path + os.sep for path in self._names(event.src_path))
            self._gone.update(path for path, _ in list(self._watches) if (path + os.sep).startswith(removed))
        for path in (*self._names(event.src_path), *self._names(event.dest_path)):
            inside = path + os.sep
            if inside.startswith(self._targets) or any(target.startswith(inside) for target in self._targets):
                self._changed(path)

    def _names(self, reported: str | bytes) -> set[str]:
        """macOS reports real paths, and the reader knows a file by the name under which it is watched."""
        if not (path := os.fsdecode(reported)):
            return set()
        above = ((name, real) for name, real in self._real.items() if (path + os.sep).startswith(real + os.sep))
        return {path, *(name + path[len(real) :] for name, real in above)}

    def close(self) -> None:
        self._observer.stop()
