"""Answers for `agenttop guard`, which Claude Code runs around every tool call.

Imports inside functions keep the session reader out of the usual call, which does not need it.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from agenttop.claude.tools import AGENT_TOOLS, SKILL_TOOL
from agenttop.control.guard import answers, deadline
from agenttop.control.guard.answers import MARK, Answer
from agenttop.control.guard.caps_and_orders import find_stop
from agenttop.control.hook_event import HookEvent
from agenttop.control.state import guard_marks, pauses, transcript_sizes
from agenttop.control.state.folder import names_in
from agenttop.model.guard import Guard
from agenttop.model.order_words import ASK_THE_USER
from agenttop.text.safe import one_line

if TYPE_CHECKING:
    from agenttop.control.session_reading import SessionReading

_WORK_ALONE = "Do this work yourself, and do not try another subagent."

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
        faults += _repeated_options(arguments)
        if sys.stdin.isatty():
            raise ValueError("it is a hook, and reads Claude Code's JSON; see `agenttop guard --help`")
        with deadline.armed():
            answer = answer_to(guard, sys.stdin.buffer.read(), faults)
    except Exception as error:
        faults.append(f"letting the call through: {error or type(error).__name__}")
    if faults:
        # Claude Code shows the user nothing of a hook's standard error.
        answer["systemMessage"] = one_line(f"{MARK}: {'; '.join(dict.fromkeys(faults))}")
        print(answer["systemMessage"], file=sys.stderr)
    if answer:
        sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n")


def _repeated_options(arguments: Sequence[str]) -> list[str]:
    """The hook only names an option that is given twice, since to refuse it would turn every limit off."""
    options = [word.partition("=")[0] for word in arguments if word.startswith("--") and word != "--allowlists"]
    return [f"{name} takes one value, so only the last counts" for name in options if options.count(name) > 1]


def answer_to(guard: Guard, data: bytes, faults: list[str]) -> Answer:
    """Return the answer to one of Claude Code's events, and add to `faults` what the user should hear of."""
    event = HookEvent(data, guard.config_dir, guard.project)
    if not guard_marks.mark(event.project, event.session):
        # Claude Code copies this line into the transcript, where it stands in for the mark.
        print(f"{MARK}: ran, but cannot write to {guard_marks.FOLDER_NAME}", file=sys.stderr)
    if event.name == "UserPromptSubmit" and guard.caps_cost:
        _note_transcript_size(event)
    # To refuse a hand-back would lose the answer, and to refuse a team's shutdown would keep it running.
    if event.name == "PreToolUse" and not event.only_ends_work:
        refusal = _hold(guard, event, faults) or _CallCheck(guard, event, faults).refusal()
        if refusal:
            return refusal
    return answers.report_stopped_agents(event) or answers.report_held_agents(event)


def _hold(guard: Guard, event: HookEvent, faults: list[str]) -> Answer | None:
    """Wait while the caller is paused. This comes before the checks, since a wait outdates them."""
    if not event.state or (guard.pause_at is None and not names_in(pauses.folder(event.state))):
        return None
    from agenttop.control.guard.pausing import hold_call

    try:
        return hold_call(guard, event, event.state)
    except Exception as error:
        faults.append(f"skipping the pauses, which lets the call through: {type(error).__name__}: {error}")
        return None


class _CallCheck:
    """This holds one tool call against the orders, the caps and the limits on spawns.

    Each check returns the answer that refuses the call, or None if it has nothing against it.
    """

    def __init__(self, guard: Guard, event: HookEvent, faults: list[str]) -> None:
        self.guard = guard
        self.event = event
        self.faults = faults
        # Under a cap, no agent may start unless the spend is known. Any other call goes through when in doubt.
        self.must_know_spend = guard.caps_cost and event.may_start_agent

    def refusal(self) -> Answer | None:
        return self._check_transcript_is_written() or self._check_caps_and_orders() or self._check_spawn_limits()

    @cached_property
    def _reading(self) -> SessionReading:
        from agenttop.control.session_reading import SessionReading

        return SessionReading(self.event)

    def _check_transcript_is_written(self) -> Answer | None:
        """Refuse to start an agent under a cap if Claude Code writes no transcript to count its spend from."""
        if not self.must_know_spend:
            return None
        from agenttop.claude.persistence import is_being_written

        event = self.event
        size_at_prompt = 0
        if event.state:
            size_at_prompt = transcript_sizes.size_at(event.state, event.transcript, event.prompt_id)
        if event.transcript and is_being_written(event.transcript, event.agent, size_at_prompt):
            return None
        return self._refuse_for_unknown_spend(_NO_TRANSCRIPT)

    def _check_caps_and_orders(self) -> Answer | None:
        try:
            stop = find_stop(self.guard, self.event, lambda: self._reading.spending())
            if self.must_know_spend:
                self.faults += self._reading.price_faults
                if stop is None:
                    return self._check_usage_is_reported()
        except Exception as error:
            return self._after_failed_reading(error)
        if stop is None:
            return None
        if stop.agent:
            return answers.stop_agent(self.event, stop)
        # The main conversation is never stopped: it is only kept from starting agents.
        if self._is_inline_skill():
            return None
        return answers.deny(f"{stop.reason} {ASK_THE_USER}")

    def _after_failed_reading(self, error: Exception) -> Answer | None:
        cause = f"{type(error).__name__}: {error}"
        if self.must_know_spend:
            return self._refuse_for_unknown_spend(f"reading the session failed with {cause}")
        self.faults.append(f"skipping the caps and orders, which lets the call through: {cause}")
        return None

    def _check_usage_is_reported(self) -> Answer | None:
        """Refuse to start an agent under a cap if the API reports no usage, since the cap would never be reached."""
        from agenttop.cost.uncounted import NO_USAGE, reports_no_usage

        if reports_no_usage(self._reading.session):
            return self._refuse_for_unknown_spend(NO_USAGE)
        return None

    def _check_spawn_limits(self) -> Answer | None:
        if self.event.tool not in AGENT_TOOLS or not self.guard.limits_spawns:
            return None
        from agenttop.control.guard.spawn_limits import broken_limit

        reason = broken_limit(self.guard, self._reading, self.faults)
        if reason is None:
            return None
        return answers.deny(f"{reason} {_WORK_ALONE}")

    def _refuse_for_unknown_spend(self, cause: str) -> Answer | None:
        """Refuse the call, since to let an agent start would leave the cap off while it seems to be on."""
        if self._is_inline_skill():
            return None
        reason = f"no agent may start, because a cap is set and this session's spend cannot be known: {cause}."
        self.faults.append(reason)
        return answers.deny(f"{reason} {ASK_THE_USER}")

    def _is_inline_skill(self) -> bool:
        """Return whether the call runs a skill that starts no agent. Only a forked skill starts one."""
        if self.event.tool != SKILL_TOOL:
            return False
        return not self._reading.is_forked_skill(self.event.text("tool_input", "skill"))


def _note_transcript_size(event: HookEvent) -> None:
    if event.state and event.prompt_id:
        with suppress(OSError):
            transcript_sizes.note_size(event.state, event.transcript, event.prompt_id)
