"""This module folds an agent's entries, as they arrive, into what its own transcript says of it."""

from __future__ import annotations

from typing import Literal

from msgspec.structs import replace

from agenttop.claude.liveness import QUIET_SECONDS
from agenttop.claude.tools import GIVEN_ANYWAY
from agenttop.claude.transcripts.billing import is_placeholder
from agenttop.claude.transcripts.framing import BY_A_HOOK, INTERRUPTION
from agenttop.claude.transcripts.records import Stream
from agenttop.cost.model_names import is_claude
from agenttop.model.agent import Work
from agenttop.model.entry import Entry, Trail
from agenttop.model.environment import Environment
from agenttop.model.text import Ref
from agenttop.model.usage import Bill, Pricer, Request

# "spoke": its last row is text with no stop reason, which in old releases may or may not be the answer.
Phase = Literal["new", "working", "spoke", "answered", "failed", "stopped"]
_STILL_GOING = ("tool_use", "pause_turn")
_IN_A_TURN = ("working", "spoke")


class AgentLog:
    """A log is the state of one agent after the entries that it has seen so far."""

    phase: Phase = "new"
    error = ""  # Why it failed or stopped, in our words,
    why: Ref | None = None  # and in the transcript's.
    first_at = 0.0
    last_at = 0.0
    woken_at = 0.0  # The latest message or notice.
    replied_at = 0.0  # The latest row of its latest response.
    closed_at = 0.0  # Claude Code's latest exit.
    resumed_at = 0.0  # The first activity after an exit.
    compacted_at = 0.0
    back_at = 0.0  # The latest message to end a long silence.
    opening: tuple[Entry, ...] = ()  # The messages before the first response.
    typed: Entry | None = None  # What the user first asked for.
    handed_back = False  # In its latest run.
    halted_by: Ref | None = None  # The words of a hook that stopped it, until it works again or gets a new message.
    failed_calls = 0
    output_bytes = 0
    _folded = 0  # How many entries have been seen.
    _endpoint = ""  # The one that the requests were priced for.
    _response = ""  # The key of the latest response.
    _stop_reason = ""
    _command: Entry | None = None  # The latest slash command.
    _texts: tuple[Entry, ...] = ()  # What it has said since its last call, which may become the answer.
    _answer: tuple[Entry, ...] = ()
    _report: Entry | None = None  # The call with which it handed back its work.
    _answer_is_structured = False

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.entries = stream.entries
        self.open_calls: dict[str, Entry] = {}
        self._early_results: dict[str, Entry] = {}  # Older releases can write a result's row before its call's.
        self.calls: dict[int, str] = {}  # The tool of each distinct call, by the call's digest.
        self._told_at: list[float] = []
        self._rests: list[tuple[float, float]] = []
        self._changes: dict[tuple[str, int], Entry] = {}  # By file, and the number of rests before.
        self._written_at: dict[str, float] = {}  # Of each response's last row.
        self._unclosed: dict[str, int] = {}  # How much of each response was written with no stop reason.
        self._unclosed_with_call: set[str] = set()  # Those of them that hold a call.
        self._priced: dict[str, tuple[Request, Request]] = {}  # Each request as it was read, and as it was priced.

    def catch_up(self, stream: Stream) -> None:
        """Fold in the new entries of a stream, which must have the same list of entries as before."""
        self.stream = stream
        for entry in self.entries[self._folded :]:
            kind = entry.kind
            if entry.request:
                self._on_output(entry)
            elif kind == "result":
                self._on_result(entry)
            elif kind != "setup":
                self._on_event(entry)
        self._folded = len(self.entries)

    def answer(self, settled: bool) -> tuple[Ref, ...]:
        """Return the latest answer. If the agent has `settled`, a last word with no stop reason is taken for one."""
        entries = self._answer
        if self._report:
            entries = (self._report,)
        elif settled:
            entries = self._latest_answer()
        return tuple([entry.ref(self.stream.path, "sent" if entry.kind == "call" else "text") for entry in entries])

    def work(self, price: Pricer, environment: Environment, requested_model: str) -> Work:
        """Return what the agent has done so far, with its requests priced."""
        if environment.endpoint != self._endpoint:
            self._endpoint = environment.endpoint
            self._priced.clear()
        stream = self.stream
        entries = self.entries
        facts = stream.facts
        requests = tuple([self._finished(request, price) for request in stream.requests.values()])
        return Work(
            trail=Trail(stream.path, stream.agent, len(entries), lambda: entries),
            bill=Bill(requests),
            models=tuple({request.model: None for request in requests}),
            last_at=self.last_at or None,
            has_instructions=self._has_instructions(),
            guard_failed_at=facts.guard_failed_at,
            guard_ran_at=facts.guard_ran_at,
            calls=tuple(self.calls),
            message_times=tuple(sorted(self._told_at)),
            failed_calls=self.failed_calls,
            output_bytes=self.output_bytes,
            requested_model=facts.model or requested_model or None,
            compacted_at=self.compacted_at or None,
            tools=tuple(dict.fromkeys(self.calls.values())),
            effort=facts.effort,
            environment=environment,
            is_routed=any(request.route for request in requests),
            rests=tuple(self._rests),
            changes=tuple(self._changes.values()),
        )

    def _has_instructions(self) -> bool | None:
        """Say whether the agent was given instruction files, or return None if its transcript would not show that."""
        if self.stream.facts.has_instructions:
            return True
        if self.stream.facts.has_context and self.stream.requests:
            return False
        return None

    def _finished(self, request: Request, price: Pricer) -> Request:
        """Return a request with its cost, its time, and whether its counts are final."""
        key = request.id
        if key in self._priced:
            original, priced = self._priced[key]
            if original is request:
                return priced
        is_short = request.lower_bound and is_placeholder(
            request.tokens.output, self._unclosed.get(key, 0), has_call=key in self._unclosed_with_call
        )
        is_uncounted = not request.tokens.total  # Some gateways report no usage.
        routed = request
        if self._endpoint and not is_claude(request.model):
            routed = replace(request, route=self._endpoint)
        finished = replace(
            routed,
            at=self._written_at.get(key, request.at),
            lower_bound=is_short or is_uncounted,
            ended_uncounted=is_uncounted and not request.lower_bound,
            cost=price(routed),
        )
        self._priced[key] = request, finished
        return finished

    def _latest_answer(self) -> tuple[Entry, ...]:
        if self.phase == "spoke" and not self._answer_is_structured:
            return self._texts
        return self._answer

    def _on_output(self, entry: Entry) -> None:
        """Fold in a block that the model wrote."""
        response = entry.request
        if response in self._written_at:
            self._priced.pop(response, None)
            if entry.at > self._written_at[response]:
                self._written_at[response] = entry.at
        else:
            self._start_response(entry)
        stop_reason = entry.note
        if not stop_reason:
            self._unclosed[response] = self._unclosed.get(response, 0) + entry.size
            if entry.kind == "call":
                self._unclosed_with_call.add(response)
        if response == self._response:
            self._stop_reason = stop_reason or self._stop_reason
            if entry.at >= self.last_at:
                self.replied_at = entry.at
        self._seen_at(entry.at)
        if entry.kind == "call":
            self._on_call(entry)
        elif entry.size and entry.kind == "text":
            self._on_text(entry)
        elif self._stop_reason == "end_turn" and self.phase in _IN_A_TURN and not self.open_calls:
            self._end_turn()  # An answer may have no text at all.

    def _start_response(self, entry: Entry) -> None:
        self.phase = "working"
        self.typed = self.typed or self._command
        self.open_calls.clear()  # No response starts while a call is out.
        self._response = entry.request
        self._stop_reason = ""
        self._texts = ()
        self._written_at[entry.request] = entry.at

    def _on_text(self, entry: Entry) -> None:
        self._texts += (entry,)
        if self._stop_reason in ("", "max_tokens"):
            self.phase = "spoke"
        elif self._stop_reason not in _STILL_GOING:
            self._end_turn()

    def _on_call(self, entry: Entry) -> None:
        self.open_calls[entry.call] = entry
        self._texts = ()
        if entry.action != "answer":
            self.calls[entry.digest] = entry.name
        if self.phase != "stopped" or self.error != BY_A_HOOK:  # The rest of that response changes nothing.
            self.phase = "working"
            if entry.name not in GIVEN_ANYWAY:
                self.halted_by = None
        if entry.name == "StructuredOutput" or (entry.name == "SendMessage" and self._answers_by_message()):
            self._answer = (entry,)
            self._answer_is_structured = entry.name == "StructuredOutput"
        if entry.call in self._early_results:
            self._on_result(self._early_results.pop(entry.call))

    def _answers_by_message(self) -> bool:
        """Say whether the agent has given no answer so far but by sending a message."""
        return not self._answer_is_structured and all(entry.kind == "call" for entry in self._answer)

    def _on_result(self, entry: Entry) -> None:
        self._seen_at(entry.at)
        call = self.open_calls.pop(entry.call, None)
        if call is None:
            self._early_results[entry.call] = entry
            return
        self.output_bytes += entry.size
        if entry.note:
            if entry.note != "cancelled":
                self.failed_calls += 1
        elif call.action == "change":
            self._changes.setdefault((call.path, len(self._rests)), call)
        elif call.action == "answer":
            self._report = call
            self.handed_back = True
            self._end_turn()

    def _on_event(self, entry: Entry) -> None:
        """Fold in an entry that is neither the model's output nor a tool's result."""
        match entry.kind:
            case "message":
                self._on_message(entry)
            case "notice":
                self._wake(entry.at)
            case "command":
                self._command = entry
            case "error":
                self._seen_at(entry.at)
                self._cut_short("failed", entry.note, entry.ref(self.stream.path, "error"))
            case "interrupt":
                self._seen_at(entry.at)
                self._cut_short("stopped", INTERRUPTION, None)
                self.open_calls.clear()
            case "halt" if self.phase in _IN_A_TURN:
                self._cut_short("stopped", entry.note, entry.ref(self.stream.path, "halt"))
                self.halted_by = self.why if entry.note == BY_A_HOOK else None
            case "turn-end" if self.phase in _IN_A_TURN:
                self.open_calls.clear()
                self._end_turn()
            case "summary":
                self._seen_at(entry.at)
                self.compacted_at = entry.at
            case "compaction":
                self.compacted_at = entry.at
            case "shell-edit" if entry.call in self.open_calls:
                change = self.open_calls[entry.call].as_change_of(entry.path)
                self._changes.setdefault((entry.path, len(self._rests)), change)
            case "exit":
                self.closed_at = entry.at

    def _cut_short(self, phase: Phase, error: str, why: Ref | None) -> None:
        self.phase = phase
        self.error = error
        self.why = why

    def _on_message(self, entry: Entry) -> None:
        if self.last_at and entry.at - self.last_at > QUIET_SECONDS:
            self.back_at = entry.at
        has_responded = bool(self._written_at)
        is_at_work = self.phase == "working" and self.back_at != entry.at
        if has_responded and entry.at > self.last_at and not is_at_work:
            self._rests.append((self.last_at, entry.at))
        self._wake(entry.at)
        self.handed_back = False
        self.halted_by = None
        self._told_at.append(entry.at)
        if self.typed is None and entry.note != "hidden":
            self.typed = entry
        if not has_responded:
            self.opening += (entry,)

    def _wake(self, at: float) -> None:
        """Start a turn. The last answer stands until there is a new one."""
        self._seen_at(at)
        self._answer = self._latest_answer()
        self._answer_is_structured = False
        self._texts = ()
        self.phase = "working"
        self.woken_at = at

    def _end_turn(self) -> None:
        if self._texts and not self._answer_is_structured:
            self._answer = self._texts
        self.phase = "answered"

    def _seen_at(self, at: float) -> None:
        if at > self.last_at:
            if not self.last_at:
                self.first_at = at
            elif self.last_at <= self.closed_at < at:
                self.resumed_at = at
            self.last_at = at
