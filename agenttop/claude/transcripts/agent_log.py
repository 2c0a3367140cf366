"""Entries to state: what one agent's own transcript says of it, folded as they arrive."""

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
    phase: Phase = "new"
    error = ""  # Why it failed or stopped, in our words,
    why: Ref | None = None  # and in the transcript's.
    first_at = last_at = woken_at = replied_at = closed_at = resumed_at = compacted_at = 0.0
    back_at = 0.0  # The latest message to end a long silence.
    opening: tuple[Entry, ...] = ()  # The messages before the first response.
    typed: Entry | None = None  # What the user first asked for.
    handed_back = False  # In its latest run.
    halted_by: Ref | None = None  # The words of a hook that stopped it, until it works again or gets a new message.
    failed_calls = output_bytes = 0
    _folded = 0
    _endpoint = ""  # The one that the requests were priced for.
    _response = _stop_reason = ""
    _command: Entry | None = None
    _texts: tuple[Entry, ...] = ()
    _answer: tuple[Entry, ...] = ()
    _report: Entry | None = None
    _answer_is_structured = False

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.entries = stream.entries
        self.open_calls: dict[str, Entry] = {}
        self._early_results: dict[str, Entry] = {}  # Older releases can write a result's row before its call's.
        self.calls: dict[int, str] = {}  # Each with its tool.
        self._told_at: list[float] = []
        self._rests: list[tuple[float, float]] = []
        self._changes: dict[tuple[str, int], Entry] = {}  # By file, and the number of rests before.
        self._written_at: dict[str, float] = {}  # Of each response's last row.
        self._unclosed: dict[str, int] = {}  # How much of each response was written with no stop reason.
        self._priced: dict[str, tuple[Request, Request]] = {}

    def catch_up(self, stream: Stream) -> None:
        """With a stream that has the same list of entries."""
        self.stream = stream
        for entry in self.entries[self._folded :]:
            kind = entry.kind
            if entry.request:
                self._written(entry)
            elif kind == "result":
                self._returned(entry)
            elif kind != "setup":
                self._other(entry)
        self._folded = len(self.entries)

    def answer(self, settled: bool) -> tuple[Ref, ...]:
        """Its latest. If it is `settled`, a last word with no stop reason is taken for one."""
        path = self.stream.path
        entries = (self._report,) if self._report else self._latest_answer() if settled else self._answer
        return tuple([entry.ref(path, "sent" if entry.kind == "call" else "text") for entry in entries])

    def work(self, price: Pricer, environment: Environment, requested_model: str) -> Work:
        if environment.endpoint != self._endpoint:
            self._endpoint = environment.endpoint
            self._priced.clear()
        stream, entries, facts = self.stream, self.entries, self.stream.facts
        requests = tuple([self._finished(request, price) for request in stream.requests.values()])
        return Work(
            trail=Trail(stream.path, stream.agent, len(entries), lambda: entries),
            bill=Bill(requests),
            models=tuple({request.model: None for request in requests}),
            last_at=self.last_at or None,
            has_instructions=facts.has_instructions or (False if facts.has_context and requests else None),
            guard_failed_at=facts.guard_failed_at,
            calls=tuple(self.calls),
            told_at=tuple(sorted(self._told_at)),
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

    def _finished(self, request: Request, price: Pricer) -> Request:
        key = request.id
        if (known := self._priced.get(key)) and known[0] is request:
            return known[1]
        is_short = request.lower_bound and is_placeholder(request.tokens.output, self._unclosed.get(key, 0))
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
        return self._texts if self.phase == "spoke" and not self._answer_is_structured else self._answer

    def _written(self, entry: Entry) -> None:
        response, at, written_at = entry.request, entry.at, self._written_at
        if response not in written_at:
            self._response, self._stop_reason, self._texts, self.phase = response, "", (), "working"
            self.typed = self.typed or self._command
            self.open_calls.clear()  # No response starts while a call is out.
            written_at[response] = at
        else:
            self._priced.pop(response, None)
            if at > written_at[response]:
                written_at[response] = at
        if not entry.note:
            self._unclosed[response] = self._unclosed.get(response, 0) + entry.size
        if response == self._response:
            self._stop_reason = entry.note or self._stop_reason
            if at >= self.last_at:
                self.replied_at = at
        self._seen_at(at)
        if entry.kind == "call":
            self._called(entry)
            if result := self._early_results.pop(entry.call, None):
                self._returned(result)
        elif entry.size and entry.kind == "text":
            self._texts += (entry,)
            if self._stop_reason in ("", "max_tokens"):
                self.phase = "spoke"
            elif self._stop_reason not in _STILL_GOING:
                self._end_turn()
        elif self._stop_reason == "end_turn" and self.phase in _IN_A_TURN and not self.open_calls:
            self._end_turn()  # An answer may have no text at all.

    def _called(self, entry: Entry) -> None:
        self.open_calls[entry.call], self._texts = entry, ()
        if entry.action != "answer":
            self.calls[entry.digest] = entry.name
        if self.phase != "stopped" or self.error != BY_A_HOOK:  # The rest of that response changes nothing.
            self.phase = "working"
            if entry.name not in GIVEN_ANYWAY:
                self.halted_by = None
        if entry.name == "StructuredOutput" or (entry.name == "SendMessage" and self._answers_by_message()):
            self._answer, self._answer_is_structured = (entry,), entry.name == "StructuredOutput"

    def _answers_by_message(self) -> bool:
        return not self._answer_is_structured and all(entry.kind == "call" for entry in self._answer)

    def _returned(self, entry: Entry) -> None:
        self._seen_at(entry.at)
        if (call := self.open_calls.pop(entry.call, None)) is None:
            self._early_results[entry.call] = entry
            return
        self.output_bytes += entry.size
        if entry.note:
            self.failed_calls += entry.note != "cancelled"
        elif call.action == "change":
            self._changes.setdefault((call.path, len(self._rests)), call)
        elif call.action == "answer":
            self._report, self.handed_back = call, True
            self._end_turn()

    def _other(self, entry: Entry) -> None:
        kind = entry.kind
        if kind == "message" and self.last_at and entry.at - self.last_at > QUIET_SECONDS:
            self.back_at = entry.at
        if kind == "message" and self._written_at and entry.at > self.last_at:
            is_at_work = self.phase == "working" and self.back_at != entry.at
            self._rests += [] if is_at_work else [(self.last_at, entry.at)]
        if kind in ("message", "notice", "summary", "error", "interrupt"):
            self._seen_at(entry.at)
        if kind in ("message", "notice"):
            self._wake(entry)
        elif kind == "command":
            self._command = entry
        elif kind == "error":
            self.phase, self.error, self.why = "failed", entry.note, entry.ref(self.stream.path, "error")
        elif kind == "interrupt":
            self.phase, self.error, self.why = "stopped", INTERRUPTION, None
            self.open_calls.clear()
        elif kind == "halt" and self.phase in _IN_A_TURN:
            self.phase, self.error, self.why = "stopped", entry.note, entry.ref(self.stream.path, "halt")
            self.halted_by = self.why if entry.note == BY_A_HOOK else None
        elif kind == "turn-end" and self.phase in _IN_A_TURN:
            self.open_calls.clear()
            self._end_turn()
        elif kind in ("summary", "compaction"):
            self.compacted_at = entry.at
        elif kind == "shell-edit" and (call := self.open_calls.get(entry.call)):
            self._changes.setdefault((entry.path, len(self._rests)), call.as_change_of(entry.path))
        elif kind == "exit":
            self.closed_at = entry.at

    def _wake(self, entry: Entry) -> None:
        self._answer, self._answer_is_structured = self._latest_answer(), False
        self.phase, self._texts, self.woken_at = "working", (), entry.at
        if entry.kind == "message":
            self.handed_back = False
            self.halted_by = None
            self._told_at.append(entry.at)
            self.typed = self.typed or (None if entry.note == "hidden" else entry)
            if not self._written_at:
                self.opening += (entry,)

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
