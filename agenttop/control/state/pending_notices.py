"""Keeps why agents were stopped, until their parent has heard. Claude Code tells it only that they finished."""

from __future__ import annotations

import os

from agenttop.control.state.folder import append, name_for, read


def leave(state: str, session: str, listener: str, reason: str) -> None:
    """Keep the reason until the listener's next call. This raises OSError."""
    append(_path(state, session, listener), f"{reason}\n".encode(errors="replace"))


def take(state: str, session: str, listener: str) -> list[str]:
    """Return the reasons that wait for this listener. Of several hooks that ask at once, only one gets them."""
    path = _path(state, session, listener)
    taken = f"{path}.{os.getpid()}.new"
    try:
        os.replace(path, taken)
        reasons = read(taken).decode(errors="replace").splitlines()
        os.unlink(taken)
    except OSError:
        return []
    return list(dict.fromkeys(reasons))


def _path(state: str, session: str, listener: str) -> str:
    return os.path.join(state, "sessions", f"{name_for(f'{session} {listener}')}.untold")
