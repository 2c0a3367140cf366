"""Answers for `agenttop guard`, which Claude Code runs around every tool call."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from agenttop.claude.tools import AGENT_TOOLS, SKILL_TOOL
from agenttop.control.guard.stop_reasons import Stop, stop_for
from agenttop.control.hook_event import Event
from agenttop.control.spending import MAIN
from agenttop.control.state import pending_notices, prompts, seen
from agenttop.model.guard import Guard
from agenttop.text.safe import one_line

if TYPE_CHECKING:
    from agenttop.control.session_reading import Reading

Answer = dict[str, object]  # The JSON that Claude Code reads. An empty one lets the call through.

MARK = "agenttop guard"
_INSTEAD = "Do this work yourself, and do not try another subagent."
_ASK = "Start no other agent. Tell the user, and ask how to go on."
_UNFINISHED = "Whatever they reported is unfinished. Do not start that work again unless the user asks."
_NO_TRANSCRIPT = (
    "Claude Code writes no transcript that the guard can read, "
    "as with --no-session-persistence or CLAUDE_CODE_SKIP_PROMPT_HISTORY"
)


def main(arguments: Sequence[str]) -> None:
    """Print an answer or nothing. This always returns, since a fault here must not stop a session."""
    answer: Answer = {}
    faults: list[str] = []
    try:
        guard = Guard.parse(arguments)
        faults += _repeats(arguments)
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


def _repeats(arguments: Sequence[str]) -> list[str]:
    """The hook only names an option that is given twice, since to refuse it would turn every limit off."""
    options = [word.partition("=")[0] for word in arguments if word.startswith("--") and word != "--allowlists"]
    return [f"{name} takes one value, so only the last counts" for name in options if options.count(name) > 1]


def answer_to(guard: Guard, data: bytes, faults: list[str]) -> Answer:
    """Return the answer to one of Claude Code's events, and add to `faults` what the user should hear of."""
    event = Event(data, guard.config_dir, guard.project)
    seen.mark(event.project, event.session)
    if event.name == "UserPromptSubmit" and guard.caps_cost:
        _note_transcripts_size(event)
    # To refuse a hand-back would lose the answer, and to refuse a team's shutdown would keep it running.
    is_judged = event.name == "PreToolUse" and not event.only_ends_work
    if is_judged and (refusal := _CallCheck(guard, event, faults).refusal()):
        return refusal
    return _news_of_stopped_agents(event)


class _CallCheck:
    """This holds one tool call against the orders, the caps and the limits on spawns."""

    def __init__(self, guard: Guard, event: Event, faults: list[str]) -> None:
        self.guard = guard
        self.event = event
        self.faults = faults
        self.needs_spend = guard.caps_cost and event.may_start_agent

    def refusal(self) -> Answer | None:
        return self._without_transcript() or self._by_order_or_cap() or self._by_spawn_limit()

    @cached_property
    def _reading(self) -> Reading:
        from agenttop.control.session_reading import Reading

        return Reading(self.event)

    def _without_transcript(self) -> Answer | None:
        if not self.needs_spend:
            return None
        from agenttop.claude.persistence import is_being_written

        event = self.event
        size = prompts.size_at(event.state, event.transcript, event.prompt_id) if event.state else 0
        if event.transcript and is_being_written(event.transcript, event.agent, size):
            return None
        return self._for_unknown_spend(_NO_TRANSCRIPT)

    def _by_order_or_cap(self) -> Answer | None:
        try:
            stop = stop_for(self.guard, self.event, lambda: self._reading.spending())
            if self.needs_spend:
                self.faults += self._reading.price_faults
            if self.needs_spend and stop is None:
                return self._without_usage()
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            if self.needs_spend:
                return self._for_unknown_spend(f"reading the session failed with {cause}")
            self.faults.append(f"skipping the caps and orders, which lets the call through: {cause}")
            return None
        if stop is None:
            return None
        if stop.agent:
            return _stop_agent(self.event, stop)
        if self._is_inline_skill():
            return None
        return _deny(f"{stop.reason} {_ASK}")

    def _without_usage(self) -> Answer | None:
        from agenttop.cost.uncounted import NO_USAGE, reports_no_usage

        return self._for_unknown_spend(NO_USAGE) if reports_no_usage(self._reading.session) else None

    def _by_spawn_limit(self) -> Answer | None:
        if self.event.tool not in AGENT_TOOLS or not self.guard.limits_spawns:
            return None
        from agenttop.control.guard.spawn_limits import broken_limit

        reason = broken_limit(self.guard, self._reading, self.faults)
        return _deny(f"{reason} {_INSTEAD}") if reason else None

    def _for_unknown_spend(self, cause: str) -> Answer | None:
        """To let an agent start here would leave the cap off while it looks on."""
        if self._is_inline_skill():
            return None
        reason = f"no agent may start, because a cap is set and this session's spend cannot be known: {cause}."
        self.faults.append(reason)
        return _deny(f"{reason} {_ASK}")

    def _is_inline_skill(self) -> bool:
        """A skill starts an agent only if it is forked."""
        return self.event.tool == SKILL_TOOL and not self._reading.is_forked_skill(
            self.event.text("tool_input", "skill")
        )


def _deny(reason: str) -> Answer:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": f"{MARK}: {reason}"}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _stop_agent(event: Event, stop: Stop) -> Answer:
    if event.state:
        with suppress(OSError):
            pending_notices.leave(event.state, stop.session, stop.listener, stop.reason)
    # A denial alone would let the agent go on, and `continue` alone would let the call run.
    return {"continue": False, "stopReason": f"{MARK}: {stop.reason}", **_deny(stop.reason)}


def _news_of_stopped_agents(event: Event) -> Answer:
    reasons = pending_notices.take(event.state, event.session, event.agent or MAIN) if event.state else []
    if not reasons:
        return {}
    news = f"{MARK} stopped subagents: {reasons[-1]}"
    context = {"hookEventName": event.name, "additionalContext": f"{news} {_UNFINISHED}"}
    return {"systemMessage": news, "hookSpecificOutput": context}


def _note_transcripts_size(event: Event) -> None:
    if event.state and event.prompt_id:
        with suppress(OSError):
            prompts.note_size(event.state, event.transcript, event.prompt_id)
