"""Builds the answers that the guard gives Claude Code."""

import time
from contextlib import suppress

from agenttop.control.guard.caps_and_orders import Stop
from agenttop.control.hook_event import HookEvent
from agenttop.control.spending import MAIN
from agenttop.control.state import holds, pending_notices, plugin_marks
from agenttop.model.order_words import REASON, UNFINISHED
from agenttop.model.pause_words import held_notice

Answer = dict[str, object]  # The JSON that Claude Code reads. An empty one lets the call through.

MARK = "agenttop guard"  # Every message starts with this.


def deny(reason: str) -> Answer:
    """Refuse this one call. The agent reads the reason, and goes on."""
    decision = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": f"{MARK}: {reason}",
    }
    return {"hookSpecificOutput": decision}


def stop_agent(event: HookEvent, stop: Stop) -> Answer:
    """Refuse the call, end the agent that made it, and leave a notice for the agent that has to hear of that."""
    if event.state and not _is_told_by_the_plugin(event, stop):
        with suppress(OSError):
            pending_notices.leave(event.state, stop.session, stop.listener, stop.reason)
    # A denial alone would let the agent go on, and `continue` alone would let the call run.
    return {"continue": False, "stopReason": f"{MARK}: {stop.reason}", **deny(stop.reason)}


def _is_told_by_the_plugin(event: HookEvent, stop: Stop) -> bool:
    """Return whether the plugin puts this reason into the agent's report, so that the parent would hear it twice."""
    return stop.reason == REASON and plugin_marks.is_watching(event.state, stop.session, time.time())


def report_held_agents(event: HookEvent) -> Answer:
    """Let the call through, and tell the user once who is held. A hook that holds can say nothing until it ends."""
    if not event.state or event.agent:
        return {}
    now = time.time()
    held = holds.held_in(event.state, event.session, now).values()
    if not held or plugin_marks.is_watching(event.state, event.session, now):
        return {}
    if not holds.is_news(event.state, event.session, held):
        return {}
    return {"systemMessage": f"{MARK}: {held_notice([hold.ordered for hold in held], event.session)}"}


def report_stopped_agents(event: HookEvent) -> Answer:
    """Let the call through, and tell its agent and the user of any notice that `stop_agent` left for that agent."""
    if not event.state:
        return {}
    reasons = pending_notices.take(event.state, event.session, event.agent or MAIN)
    if not reasons:
        return {}
    news = f"{MARK} stopped subagents: {reasons[-1]}"
    context = {"hookEventName": event.name, "additionalContext": f"{news} {UNFINISHED}"}
    return {"systemMessage": news, "hookSpecificOutput": context}
