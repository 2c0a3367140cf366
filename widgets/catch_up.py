"""A background worker that keeps a widget up to date without queueing work."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from textual.widget import Widget


class CatchUpWorker:
    """Runs `update` again and again, one call at a time, for as long as `is_behind` holds.

    Each call serves only the latest request, so a held key or a busy session queues nothing up.
    """

    def __init__(self, widget: Widget, is_behind: Callable[[], bool], update: Callable[[], Awaitable[None]]) -> None:
        self._widget = widget
        self._is_behind = is_behind
        self._update = update
        self._is_running = False

    def wake(self) -> None:
        """Start the loop, unless it is running or has nothing to do."""
        if not self._is_running and self._is_behind():
            self._is_running = True
            self._widget.run_worker(self._run())

    async def _run(self) -> None:
        while self._is_behind():
            await self._update()
        self._is_running = False
