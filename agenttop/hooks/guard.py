"""`agenttop guard`, as Claude Code runs it around every tool call."""

from __future__ import annotations

import json
import sys
from functools import cache

from agenttop.claude.tools import AGENT_TOOLS, GIVEN_ANYWAY, STARTING_TOOLS
from agenttop.hooks.event import Event
from agenttop.hooks.stops import Stop, stop_for
from agenttop.model.guard import Guard
from agenttop.state import untold
from agenttop.text.safe import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from agenttop.hooks.reading import Reading

MARK = "agenttop guard"
_INSTEAD = "Do this work yourself, and do not try another subagent."
_ASK = "Start no other agent. Tell the user, and ask how to go on."
_UNFINISHED = "Whatever they reported is unfinished. Do not start that work again unless the user asks."


def main(arguments: Sequence[str]) -> None:
    """Prints an answer or nothing, and always returns: a fault here must not stop a session."""
    answer: dict[str, object] = {}
    faults: list[str] = []
    try:
        guard = Guard.parse(arguments)
        if sys.stdin.isatty():
            raise ValueError("it is a hook, and reads Claude Code's JSON; see `agenttop guard --help`")
        answer = answer_to(guard, sys.stdin.buffer.read(), faults)
    except Exception as error:
        faults.append(f"letting the call through: {error or type(error).__name__}")
    if faults:
        # Claude Code shows the user nothing of a hook's standard error.
        answer["systemMessage"] = one_line(f"{MARK}: {'; '.join(dict.fromkeys(faults))}")
        print(answer["systemMessage"], file=sys.stderr)
    if answer:
        sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n")


def answer_to(guard: Guard, data: bytes, faults: list[str]) -> dict[str, object]:
    """What the user should hear of is added to `faults`."""
    event = Event(data, guard.config_dir, guard.project)
    answer: dict[str, object] = {}
    specific: dict[str, str] = {}
    refusal = _refusal(guard, event, faults) if event.name == "PreToolUse" and not _only_ends_work(event) else None
    if isinstance(refusal, Stop) and refusal.agent:
        # Either alone would let the agent, or the call, go on.
        answer = {"continue": False, "stopReason": f"{MARK}: {refusal.reason}"}
        specific = {"permissionDecision": "deny", "permissionDecisionReason": f"{MARK}: {refusal.reason}"}
        _leave_word(event, refusal)
    elif refusal:
        reason = f"{refusal.reason} {_ASK}" if isinstance(refusal, Stop) else f"{refusal} {_INSTEAD}"
        specific = {"permissionDecision": "deny", "permissionDecisionReason": f"{MARK}: {reason}"}
    elif event.state and (reasons := untold.take(event.state, event.session, event.agent or "main")):
        news = f"{MARK} stopped subagents: {reasons[-1]}"
        answer, specific = {"systemMessage": news}, {"additionalContext": f"{news} {_UNFINISHED}"}
    return answer | ({"hookSpecificOutput": {"hookEventName": event.name, **specific}} if specific else {})


def _only_ends_work(event: Event) -> bool:
    """To refuse a hand-back would lose the answer, and to refuse a team's shutdown would keep it running."""
    return event.tool in GIVEN_ANYWAY or event.text("tool_input", "message", "type").startswith("shutdown_")


def _refusal(guard: Guard, event: Event, faults: list[str]) -> Stop | str | None:
    @cache
    def reading() -> Reading:
        from agenttop.hooks.reading import Reading

        return Reading(event)

    stop, starts = None, event.tool in STARTING_TOOLS
    try:
        stop = stop_for(guard, event, starts, lambda: reading().spending())
        if starts and (guard.max_cost, guard.max_branch_cost) != (None, None):
            faults += reading().price_faults
    except Exception as error:
        faults.append(f"skipping the caps and orders, which lets the call through: {type(error).__name__}: {error}")
    if stop and not stop.agent and event.tool == "Skill":
        from agenttop.claude.definitions.skills import is_forked

        world = reading().library.world
        return stop if is_forked(event.text("tool_input", "skill"), world.config, world.folder, world.home) else None
    if stop or event.tool not in AGENT_TOOLS or not guard.limits_spawns:
        return stop
    from agenttop.hooks.spawns import broken_limit

    return broken_limit(guard, reading(), faults)


def _leave_word(event: Event, stop: Stop) -> None:
    try:
        if event.state:
            untold.leave(event.state, stop.session, stop.listener, stop.reason)
    except OSError:
        return
