"""Waits while an agent is to be held, and keeps the mark that shows it as paused."""

import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from agenttop.control.state import holds, orders, pauses
from agenttop.control.state.holds import Hold

Ending = Literal["released", "out of time"]

_FIRST_LOOK_SECONDS = 0.5
_LONGEST_LOOK_SECONDS = 2.5  # Looks grow this rare, so that hundreds of held agents take little CPU.
_STANDARD_OUTPUT = 1


class TreePosition(NamedTuple):
    """A place is where an agent stands in its session."""

    state: str
    session: str
    ancestry: list[str]  # It goes from the agent up to the main conversation.

    @property
    def agent(self) -> str:
        return self.ancestry[0]

    def is_reached_by(self, order: orders.Order) -> bool:
        return order.reaches(self.session, self.ancestry)

    def pause_over(self) -> str | None:
        """Return the id of an agent whose pause reaches this one."""
        standing = (pause.order for pause in pauses.standing(self.state))
        return next((order.agent for order in standing if self.is_reached_by(order)), None)

    def is_under_stop_order(self) -> bool:
        return any(map(self.is_reached_by, orders.standing(self.state)))


def wait(place: TreePosition, cause: Callable[[], str | None], since: float, until: float) -> Ending:
    """Wait until nothing holds the agent, or until that time.

    `cause` returns what `Hold.ordered` is to say, or None once the agent may go on. A stop order releases the agent
    too, since whoever holds it then carries that order out.
    """
    marked = None
    renewed_at = 0.0
    look_seconds = _FIRST_LOOK_SECONDS
    try:
        while (ordered := cause()) is not None and not place.is_under_stop_order():
            now = time.time()
            if now >= until:
                return "out of time"
            hold = Hold(place.agent, since, ordered)
            if hold != marked or abs(now - renewed_at) >= holds.RENEWAL_SECONDS:
                _show(place, hold, is_new=hold != marked)
                marked = hold
                renewed_at = now
            if _sleep_unless_abandoned(look_seconds):
                break
            look_seconds = min(1.2 * look_seconds, _LONGEST_LOOK_SECONDS)
    finally:
        holds.unmark(place.state, place.session)
    return "released"


def _show(place: TreePosition, hold: Hold, is_new: bool) -> None:
    """Leave or renew the mark. The agent stays held even if that fails, as on a full disk."""
    if not is_new:
        with suppress(OSError):
            holds.renew(place.state, place.session)
            return
    with suppress(OSError):
        holds.mark(place.state, place.session, hold)


def _sleep_unless_abandoned(seconds: float) -> bool:
    """Sleep, and return True at once if nobody reads our answer any more, as when Claude Code was killed."""
    if sys.platform == "win32":  # It has no `poll`.
        time.sleep(seconds)
        return False
    output = select.poll()
    output.register(_STANDARD_OUTPUT, select.POLLHUP)
    return bool(output.poll(seconds * 1000))
