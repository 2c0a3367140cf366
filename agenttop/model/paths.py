"""Paths in a transcript, which may come from another system than this one."""


def within(folder: str, path: str) -> str:
    """Relative to the folder if it lies inside it, else as it is."""
    is_inside = folder and path.startswith(folder) and path[len(folder) : len(folder) + 1] in ("/", "\\")
    return path[len(folder) + 1 :] if is_inside else path


def absolute(folder: str, path: str) -> str:
    if not folder or path[0] in "/\\" or path[1:2] == ":":
        return path
    return folder + ("/" if folder[0] == "/" else "\\") + path
