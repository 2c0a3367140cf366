"""Holds a subagent's call while the user has paused its branch, or while the five-hour limit is too full."""

import time

from agenttop.control.guard import answers, deadline
from agenttop.control.guard.answers import Answer
from agenttop.control.guard.caps_and_orders import Stop
from agenttop.control.holding.facts import HoldingFacts, facts_of
from agenttop.control.holding.turns import take_turn
from agenttop.control.holding.waiting import TreePosition, wait
from agenttop.control.hook_event import HookEvent
from agenttop.control.state import limits, pauses, plugin_marks
from agenttop.model.guard import Guard
from agenttop.model.pause_words import LONGEST_HOLD_SECONDS, SHORTEST_HOLDING_TIMEOUT, TOO_LONG

_TRUST_SECONDS = 60  # Facts this old may show that a call is not to be held.
_FRESH_SECONDS = 2  # Only facts this new may begin a hold, since the pause may be that of an ended process.
_SECONDS_TO_ANSWER = 8  # After its timeout Claude Code lets a call go on, so the guard has to answer before that.
_THE_LIMIT = ""  # This is the cause of a hold that is under no pause.


def hold_call(guard: Guard, event: HookEvent, state: str) -> Answer | None:
    """Return once the call may go on, or with the answer that stops an agent that can be held no longer."""
    started = time.time()
    if not pauses.standing(state) and not _is_full(guard.pause_at, event):
        return None
    if not event.agent:
        return _hold_if_due(guard, event, state, started)
    with deadline.suspended():  # When hundreds of agents ask at once, a slow reading must not let a call through.
        return _hold_if_due(guard, event, state, started)


def _hold_if_due(guard: Guard, event: HookEvent, state: str, started: float) -> Answer | None:
    for most_seconds in (_TRUST_SECONDS, _FRESH_SECONDS):
        call = _HeldCall(guard, event, state, facts_of(event, most_seconds))
        if not event.caller(call.facts.teammate) or call.cause() is None:
            return None
    seconds = min(LONGEST_HOLD_SECONDS, call.facts.hook_seconds - _SECONDS_TO_ANSWER)
    with deadline.suspended():  # A teammate in a pane of its own comes here with the deadline still set.
        if wait(call.place, call.cause, started, started + seconds) == "released":
            return None
    agent, parent, *_ = call.place.ancestry
    return answers.stop_agent(event, Stop(TOO_LONG, call.place.session, agent, listener=parent))


class _HeldCall:
    """A call knows what holds it at each moment."""

    def __init__(self, guard: Guard, event: HookEvent, state: str, facts: HoldingFacts) -> None:
        self.facts = facts
        self.place = TreePosition(state, facts.session, facts.ancestry(event.caller(facts.teammate)))
        self._event = event
        self._pause_at = None if facts.on_api_key else guard.pause_at
        self._has_met_the_limit = False
        # A guard with a short timeout leaves a paused agent to the plugin, which gets the call next.
        has_time = facts.hook_seconds >= SHORTEST_HOLDING_TIMEOUT
        self._obeys_pauses = has_time or not plugin_marks.is_watching(state, event.session, time.time())

    def cause(self) -> str | None:
        if self._obeys_pauses and (ordered := self.place.pause_over()):
            return ordered
        return _THE_LIMIT if self._waits_for_the_limit() else None

    def _waits_for_the_limit(self) -> bool:
        if self._has_met_the_limit and self.facts.have_settings_changed:
            self.facts = facts_of(self._event, _TRUST_SECONDS)
            self._pause_at = self.facts.pause_at
        now = time.time()
        if any(map(self.place.is_reached_by, pauses.waived(self.place.state, now))):
            return False
        if _is_full(self._pause_at, self._event):
            self._has_met_the_limit = True
            return True
        return self._has_met_the_limit and not take_turn(self.place.state, now)


def _is_full(pause_at: float | None, event: HookEvent) -> bool:
    if pause_at is None:
        return False
    use = limits.five_hour_use(event.state, event.claude_dir, time.time())
    return use is not None and use.percent >= pause_at
