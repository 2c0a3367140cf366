"""Long loops over agents call a `Pause` now and then, so that the reader thread can let a key through."""

from collections.abc import Callable

Pause = Callable[[], None]


def no_pause() -> None:
    """For a command, which has no keys to wait for."""
