"""A reader thread and the screen need the one interpreter, and after a key the screen comes first."""

from __future__ import annotations

import time

_KEY_SECONDS = 0.03


class InputThrottle:
    def __init__(self) -> None:
        self._key_at = 0.0

    def give_way(self) -> None:
        """A key is being handled."""
        self._key_at = time.monotonic()

    def pause(self) -> None:
        """For the reader to call often."""
        if (wait := self._key_at + _KEY_SECONDS - time.monotonic()) > 0:
            time.sleep(wait)
