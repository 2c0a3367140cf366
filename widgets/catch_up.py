"""A background worker that keeps a widget up to date without queueing work."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable

from textual.widget import Widget

_REST_FACTOR = 10  # A rest lasts this many times as long as the update before it took.
_MOST_REST_SECONDS = 3.0


class CatchUpWorker:
    """Runs `update` again and again, one call at a time, for as long as `is_behind` holds.

    Each call serves only the latest request, so a held key or a busy session queues nothing up.
    While `may_lag` holds, the worker rests between updates, so that a busy session does not take a whole core.
    """

    def __init__(
        self,
        widget: Widget,
        is_behind: Callable[[], bool],
        update: Callable[[], Awaitable[None]],
        may_lag: Callable[[], bool] = lambda: False,
    ) -> None:
        self._widget = widget
        self._is_behind = is_behind
        self._update = update
        self._may_lag = may_lag
        self._is_running = False
        self._is_resting = False

    def wake(self) -> None:
        """Start the loop, unless it is running or has nothing to do yet."""
        if not self._is_running and self._is_due():
            self._is_running = True
            self._widget.run_worker(self._run())

    def _is_due(self) -> bool:
        if self._is_resting and self._may_lag():
            return False
        return self._is_behind()

    async def _run(self) -> None:
        while self._is_due():
            started = time.monotonic()
            await self._update()
            if self._may_lag() and not self._is_resting:
                self._rest_after(time.monotonic() - started)
        self._is_running = False

    def _rest_after(self, seconds_taken: float) -> None:
        """A timer ends the rest. The worker does not sleep through it, because a held key waits for workers."""
        self._is_resting = True
        seconds = min(_MOST_REST_SECONDS, _REST_FACTOR * seconds_taken)
        # Textual's own timer never fires if it is already overdue when it starts.
        asyncio.get_running_loop().call_later(seconds, self._widget.call_later, self._end_rest)

    def _end_rest(self) -> None:
        self._is_resting = False
        self.wake()
