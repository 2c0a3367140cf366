"""These functions handle paths in a transcript, which may come from another system than this one."""

import ntpath
import posixpath
from functools import lru_cache


def within(folder: str, path: str) -> str:
    """Return the path relative to the folder, with slashes as git has them. A path outside it stays as it is."""
    if not folder:
        return path
    for spelling in (folder, absolute("", folder)):
        if _is_inside(spelling, path):
            relative = path[len(spelling) + 1 :]
            return relative.replace("\\", "/") if is_windows(spelling) else relative
    return path


def _is_inside(folder: str, path: str) -> bool:
    if not path.startswith(("/", "\\"), len(folder)):
        return False
    if is_windows(folder):
        return path[: len(folder)].lower() == folder.lower()
    return path.startswith(folder)


@lru_cache(maxsize=1024)  # Agents come back to the same files again and again.
def absolute(folder: str, path: str) -> str:
    """Return one spelling for one file, as far as that can be told without its disk. Links are not followed."""
    if path.startswith("~/"):  # Whose home it was is not recorded.
        return path
    if is_windows(path) or is_windows(folder):
        return _absolute_on_windows(folder, path)
    if folder.startswith("/") and not path.startswith("/"):
        path = f"{folder.rstrip('/')}/{path}"
    return posixpath.normpath(path)


def _absolute_on_windows(folder: str, path: str) -> str:
    is_git_bash_drive = path[0] == "/" and path[1:2].isalpha() and path[2:3] == "/"  # It writes C:\ as /c/.
    if is_git_bash_drive:
        path = f"{path[1]}:{path[2:]}"
    path = ntpath.normpath(ntpath.join(folder, path))
    return path[0].upper() + path[1:]


def is_windows(path: str) -> bool:
    """Say whether the path starts with a drive or a network share."""
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")
