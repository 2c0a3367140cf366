"""Keys that arrive together, as over a slow link, take effect as if they had been typed apart."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, NamedTuple

from textual import events
from textual.widgets import Input

from agenttop.tui import keys
from agenttop.tui.compat import CompatApp

_GROUP = "input"
_MOST_WAIT_SECONDS = 2  # A long search must not lock the keyboard.
_POLL_SECONDS = 0.002
_MOST_ROUNDS = 100  # A key's messages take a few rounds, but a stream of others might never end.
_MOVES = {name for key in keys.GROUPS["Move"] for name in key.keys.split(",")}


class _Held(NamedTuple):
    """An event waits for its turn. Past the deadline, it no longer waits for work in the background."""

    event: events.Event
    deadline: float


class InputQueue:
    """Passes input on in order, and each key only once the input before it has had its effect.

    Textual hands a key to the focused widget at once, and its effect comes later, through several widgets' queues.
    """

    def __init__(
        self,
        app: CompatApp,
        deliver: Callable[[events.Event], Awaitable[None]],
        is_reading: Callable[[], bool],
    ) -> None:
        self._app = app
        self._deliver = deliver
        self._is_reading = is_reading
        self._held: deque[_Held] = deque()
        self._is_busy = False
        self._last_key = ""

    async def put(self, event: events.Event) -> None:
        """Pass the event on at once, unless earlier input is still taking effect."""
        if self._is_busy:
            self._held.append(_Held(event, time.monotonic() + _MOST_WAIT_SECONDS))
            return
        await self._pass_on(event)
        if isinstance(event, events.Key | events.Paste | events.MouseDown | events.MouseUp):
            self._is_busy = True
            work: Callable[[], Coroutine[None, None, Any]] = self._work_off
            self._app.run_worker(work, group=_GROUP)

    async def _pass_on(self, event: events.Event) -> None:
        self._last_key = event.key if isinstance(event, events.Key) else ""
        await self._deliver(event)

    async def _work_off(self) -> None:
        await self._messages_handled()
        while self._held and not self._app.is_closing:
            event, deadline = self._held.popleft()
            if self._needs_results(event):
                await self._results_shown(deadline)
            self._app.call_later(self._pass_on, event)
            # A click is aimed at what was on the screen, so it does not wait for the click before it.
            if not (self._held and isinstance(self._held[0].event, events.MouseEvent)):
                await self._messages_handled()
        self._is_busy = False

    def _needs_results(self, event: events.Event) -> bool:
        """Typing and a held arrow wait for no work in the background, since that would make them slow."""
        if not isinstance(event, events.Key) or event.key == "ctrl+c":
            return False
        if isinstance(self._app.focused, Input) and (event.is_printable or event.key == "backspace"):
            return False
        return not (event.key == self._last_key and event.key in _MOVES)

    async def _results_shown(self, deadline: float) -> None:
        """Wait for the layout, and for work in the background, such as a search or a step of a replay."""
        await self._laid_out(deadline)
        while self._is_working() and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        await self._messages_handled()

    async def _laid_out(self, deadline: float) -> None:
        done = asyncio.Event()
        self._app.screen.call_after_refresh(done.set)
        while not done.is_set() and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        await self._messages_handled()

    def _is_working(self) -> bool:
        workers = (worker for worker in self._app.workers if worker.group != _GROUP)
        return self._is_reading() or not all(worker.is_finished for worker in workers)

    async def _messages_handled(self) -> None:
        # The app's own queue does the asking, so that the answer never comes in the middle of a key's action.
        answers: asyncio.Queue[bool] = asyncio.Queue()
        for _ in range(_MOST_ROUNDS):
            self._app.call_later(lambda: answers.put_nowait(self._app.has_messages_waiting))
            if not await answers.get():
                return
