"""Events to state: everything that one agent's own transcript says, folded as it arrives."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

from agenttop.claude.liveness import QUIET_SECONDS
from agenttop.claude.transcripts.billing import is_placeholder, merged
from agenttop.claude.transcripts.events import Billed, Event, Fact, Notified, Outcome, Returned, Spawn, Touched
from agenttop.claude.values import make
from agenttop.model.agent import Ref, Step, Work
from agenttop.model.usage import Pricer, Request, Spend

# "spoke": its last row is text with no stop reason, which in old releases may or may not be the answer.
Phase = Literal["new", "working", "spoke", "answered", "failed", "stopped"]
_STILL_GOING = ("tool_use", "pause_turn")


class _Response:
    __slots__ = ("asked", "characters", "echo", "request", "stop_reason")

    def __init__(self, request: Request, asked: float) -> None:
        self.request = request
        self.asked = asked
        self.stop_reason = ""
        self.characters = self.echo = 0


class Log:
    def __init__(self, price: Pricer, events: Iterable[Event] = ()) -> None:
        self.steps: list[Step] = []
        self.open_calls: dict[str, int] = {}  # Call id to its place in `steps`.
        self.responses: dict[str, _Response] = {}
        self.spawns: dict[str, Spawn] = {}
        self.outcomes: dict[str, Outcome] = {}
        self.notices: list[Notified] = []
        self.facts: dict[str, Any] = {}
        self.opening: list[Step] = []  # The messages before the first response.
        self.typed: Step | None = None  # What the user first asked for.
        self.handed_back = False  # In its latest run.
        self.phase: Phase = "new"
        self._report: tuple[Ref, ...] = ()
        self.error = ""
        self.first_at: float | None = None
        self.last_at = self.woken_at = self.replied_at = self.closed_at = self.resumed_at = 0.0
        self.back_at = 0.0  # The latest message to end a long silence.
        self._price = price
        self._response: _Response | None = None
        self._input_at = 0.0
        self._texts: tuple[Ref, ...] = ()
        self._answer: tuple[Ref, ...] = ()
        self._answer_is_structured = False
        self._calls: set[int] = set()
        self._failed_calls = 0
        self._touching: dict[str, Touched] = {}
        self._files: tuple[dict[str, None], dict[str, None]] = ({}, {})
        self._requests: dict[str, Request] = {}
        self._changed: dict[str, None] = {}
        self._work: Work | None = None
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            self._work = None
            if type(event) is Step:
                self._step(event)
            elif type(event) is Billed:
                self._billed(event)
            elif type(event) is Returned:
                self._returned(event)
            elif type(event) is Touched:
                self._touching[event.id] = event
            elif type(event) is Spawn:
                self.spawns[event.id] = event
            elif type(event) is Outcome:
                self.outcomes[event.id] = event
            elif type(event) is Notified:
                self.notices.append(event)
            elif type(event) is Fact:
                self._fact(event)

    @property
    def answer(self) -> tuple[Ref, ...]:
        """The latest answer, taking a last word with no stop reason for one."""
        return self._report or (
            self._texts if self.phase == "spoke" and not self._answer_is_structured else self._answer
        )

    @property
    def certain_answer(self) -> tuple[Ref, ...]:
        return self._report or self._answer

    def work(self) -> Work:
        if self._work is None:
            for key in self._changed:
                self._requests[key] = self._finished(self.responses[key])
            self._changed.clear()
            requests = tuple(self._requests.values())
            self._work = Work(
                tuple(self.steps),
                requests,
                Spend.of(requests),
                tuple({request.model: None for request in requests}),
                tuple(self._files[False]),
                tuple(self._files[True]),
                self.last_at or None,
                "instructions" in self.facts or (False if "context" in self.facts and requests else None),
                frozenset(self._calls),
                self._failed_calls,
                self.facts.get("model"),
                self.facts.get("compacted"),
            )
        return self._work

    def take_copy(self, copy: Request) -> None:
        """Another agent's file repeats one of this one's responses, perhaps with higher counts."""
        response = self.responses[copy.id]
        if (request := merged(response.request, copy)).tokens != response.request.tokens:
            response.request = request
            self._changed[copy.id] = self._work = None

    def _finished(self, response: _Response) -> Request:
        request = response.request
        short = not response.stop_reason and is_placeholder(request.tokens.output, response.characters)
        return make(Request, (*request[:9], short and request.role == "turn", response.asked, self._price(request)))

    def _billed(self, event: Billed) -> None:
        request = event.request
        response = self.responses.get(request.id)
        if response is None:
            response = self.responses[request.id] = _Response(request, min(self._input_at or event.at, event.at))
            response.echo = event.echo
            if request.role == "turn":
                self.typed = self.typed or self.facts.get("command")
                self._response, self._texts = response, ()
                self.open_calls.clear()  # No response starts while a call is out.
                self.phase = "working"
        else:
            response.request = merged(response.request, request)
        self._changed[request.id] = None
        if event.stop_reason:
            response.stop_reason = event.stop_reason
        if response is self._response and event.at >= self.last_at:
            self.replied_at = event.at
            self._seen_at(event.at)
            # An answer may have no text at all. Thinking, though, is followed by more.
            if response.stop_reason == "end_turn" and self.phase in ("working", "spoke") and not self.open_calls:
                self._end_turn()

    def _step(self, step: Step) -> None:
        kind, response = step.kind, self._response
        if kind == "message" and self.last_at and step.at - self.last_at > QUIET_SECONDS:
            self.back_at = step.at
        self._seen_at(step.at)
        if kind == "call":
            self.open_calls[step.id] = len(self.steps)
            self._calls.add(step.digest)
            self.phase, self._texts = (
                "stopped" if self.phase == "stopped" and self.error != "interrupted" else "working",
                (),
            )
            if step.tool == "StructuredOutput" or (step.tool == "SendMessage" and self._answers_by_message()):
                self._answer = (step.body._replace(part="sent"),)
                self._answer_is_structured = step.tool == "StructuredOutput"
        elif kind == "text":
            self._texts += (step.body,)
            if response is None or response.stop_reason in ("", "max_tokens"):
                self.phase = "spoke"
            elif response.stop_reason not in _STILL_GOING:
                self._end_turn()
        elif kind == "error":
            self.phase, self.error = "failed", step.summary
        elif kind == "interrupt":
            self.phase, self.error = "stopped", "interrupted"
            self.open_calls.clear()
        elif kind == "message" or step.tool == "notification":
            self._wake(step)
        if response is not None and kind in ("call", "text", "thinking"):
            response.characters += step.body.size
        self.steps.append(step)

    def _answers_by_message(self) -> bool:
        return not self._answer_is_structured and all(ref.part == "sent" for ref in self._answer)

    def _wake(self, step: Step) -> None:
        self._answer, self._answer_is_structured = self.answer, False
        self.phase, self._texts = "working", ()
        self.woken_at = self._input_at = step.at
        if step.kind == "message":
            self.handed_back = False
            self.typed = self.typed or (None if step.hidden else step)
            if not self.responses:
                self.opening.append(step)

    def _end_turn(self) -> None:
        if self._texts and not self._answer_is_structured:
            self._answer = self._texts
        self.phase = "answered"

    def _returned(self, event: Returned) -> None:
        self._seen_at(event.at)
        self._input_at = event.at
        if (place := self.open_calls.pop(event.id, None)) is not None:
            self.steps[place] = make(Step, (*self.steps[place][:7], *event[:1], *event[2:], False))
            self._failed_calls += bool(event.error) and not event.cancelled
            if self.steps[place].tool == "SubagentHandback" and not event.error:
                self._report, self.handed_back = (self.steps[place].body._replace(part="sent"),), True
                self._end_turn()
        if (touched := self._touching.pop(event.id, None)) and not event.error:
            self._files[touched.changes][touched.path] = None

    def _fact(self, fact: Fact) -> None:
        self.facts[fact.name] = fact.value
        if fact.name == "cost":
            self.closed_at = fact.at
        elif fact.name == "halted" and self.phase in ("working", "spoke"):
            self.phase, self.error = "stopped", fact.value
        elif fact.name == "turn-ended" and self.phase in ("working", "spoke"):
            self.open_calls.clear()
            self._end_turn()

    def _seen_at(self, at: float) -> None:
        if at > self.last_at:
            if self.first_at is None:
                self.first_at = at
            if self.last_at <= self.closed_at < at and self.closed_at:
                self.resumed_at = at
            self.last_at = at
