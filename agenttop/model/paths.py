"""Paths in a transcript, which may come from another system than this one."""

import ntpath
import posixpath


def within(folder: str, path: str) -> str:
    """Relative to the folder if it lies inside it, with slashes as git has them. Else as it is."""
    for start in (folder, absolute("", folder)) if folder else ():
        is_under = path[: len(start)].lower() == start.lower() if is_windows(start) else path.startswith(start)
        if is_under and path[len(start) : len(start) + 1] in ("/", "\\"):
            rest = path[len(start) + 1 :]
            return rest.replace("\\", "/") if is_windows(start) else rest
    return path


def absolute(folder: str, path: str) -> str:
    """One spelling for one file, as far as that can be told without its disk: links are not followed."""
    if path.startswith("~/"):  # Whose home it was is not recorded.
        return path
    if not (is_windows(path) or is_windows(folder)):
        return posixpath.normpath(f"{folder.rstrip('/')}/{path}" if path[0] != "/" == folder[:1] else path)
    if path[0] == path[2:3] == "/" and path[1].isalpha():  # As Git Bash names a drive.
        path = f"{path[1]}:{path[2:]}"
    path = ntpath.normpath(ntpath.join(folder, path))
    return path[0].upper() + path[1:]


def is_windows(path: str) -> bool:
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")
