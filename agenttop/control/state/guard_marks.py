"""Marks when the guard last saw a call of each session.

The marks lie beside the settings file that has the hook, and not in the state folder. A Claude Code in a container has
a state folder of its own, but it shares the project with whoever watches it.
"""

from __future__ import annotations

import os

from agenttop.claude.file_names import SETTINGS_FOLDER
from agenttop.control.state.folder import name_for, read

FOLDER_NAME = "agenttop-guard"
_RECEIPT = "installed-in"


def folder_for(settings_file: str) -> str:
    """Return the folder for the marks of the guard that this settings file installs."""
    return os.path.join(os.path.dirname(settings_file), FOLDER_NAME)


def prepare(folder: str) -> None:
    """Make the folder, which git ignores, and note the project's path as seen from here. This raises OSError."""
    os.makedirs(folder, exist_ok=True)
    project = os.path.dirname(os.path.dirname(folder))
    for name, content in ((".gitignore", b"*\n"), (_RECEIPT, os.fsencode(project))):
        path = os.path.join(folder, name)
        if not os.path.lexists(path):
            with open(path, "xb") as file:
                file.write(content)


def prepared_at(folder: str) -> float | None:
    """Return when `guard install` made the folder, or None if it has not."""
    return _changed_at(os.path.join(folder, _RECEIPT))


def prepared_in(folder: str) -> str:
    """Return the project's path as `guard install` saw it, or an empty one."""
    path = os.path.join(folder, _RECEIPT)
    return read(path).decode(errors="replace") if os.path.isfile(path) else ""


def mark(project: str, session: str) -> bool:
    """Leave a mark in each folder that `guard install` made, in the project or above it. This makes no folder.

    Return False if there is such a folder that cannot be written to.
    """
    has_worked = True
    place = os.path.abspath(project)
    while True:
        path = _mark_path(os.path.join(place, SETTINGS_FOLDER, FOLDER_NAME), session)
        try:
            os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666))
            os.utime(path)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            pass
        except OSError:
            has_worked = False
        above = os.path.dirname(place)
        if above == place:
            return has_worked
        place = above


def marked_at(folder: str, session: str) -> float | None:
    """Return when the guard last saw a call of this session, or None if it never has."""
    return _changed_at(_mark_path(folder, session))


def _mark_path(folder: str, session: str) -> str:
    return os.path.join(folder, f"{name_for(session)}.seen")


def _changed_at(path: str) -> float | None:
    try:
        return os.path.getmtime(path)
    except OSError:
        return None
