"""Gives each agent the next step of its part, and keeps the ledger."""

from __future__ import annotations

import re
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import uuid4

from contract.ledger import Bill, Json, Ledger
from contract.request import Request
from contract.script import (
    AFTERWORD,
    MAIN,
    PREFACE,
    STANDING_BY,
    Answer,
    Compact,
    Fail,
    Hold,
    Order,
    Read,
    Resume,
    Role,
    Scene,
    Spawn,
    Step,
    Use,
)

# Spelt out here, and not imported, so that a slip in agenttop's own name for it shows.
_HAND_BACK = "SubagentHandback"
_LONGEST_HOLD, _ENDING_SECONDS = 60, 1
_OUTPUT_TOKENS, _UNCACHED_TOKENS = 80, 3
_THOUGHT = {"type": "thinking", "thinking": "", "signature": "c2VhbGVk"}


@dataclass(frozen=True)
class Reply:
    content: list[Json]
    tokens: dict[str, int]


@dataclass(kw_only=True)
class _Part:
    """How far one agent has come."""

    role: Role
    steps: deque[Step]
    spawned: dict[str, str] = field(default_factory=dict)  # The role that each call is for.
    resumed: dict[str, str] = field(default_factory=dict)
    awaited: set[str] = field(default_factory=set)
    dawdles: bool = False
    cached: int = 0
    output: int = 0


class Director:
    def __init__(self, scene: Scene, project: str, ledger: Ledger, stop: Callable[[str], object]) -> None:
        self._project, self._ledger, self._stop = project, ledger, stop
        self._parts = {name: _Part(role=role, steps=deque(role.steps)) for name, role in scene.roles.items()}
        self._turn = threading.Condition()

    @property
    def is_over(self) -> bool:
        return not self._parts[MAIN].steps

    def progress(self) -> str:
        """For a run that is stuck."""
        left = [f"{name} before {type(part.steps[0]).__name__}" for name, part in self._parts.items() if part.steps]
        return ", ".join(left) or "every part was played"

    def reply_to(self, request: Request) -> Reply | Fail:
        if not request.tools:
            # A title, or the like. It is free, so that Claude Code's own total is that of the agents.
            return Reply([_text("The lighthouse")], {})
        # A subagent may be shown the main conversation's prompt too.
        named = (part for name, part in self._parts.items() if name != MAIN and part.role.prompt in request.addressed)
        part = next(named, self._parts[MAIN])
        with self._turn:
            self._listen(part, request)
            step = self._next_step(part)
            self._turn.notify_all()
            if isinstance(step, Fail):
                return step
            return Reply(self._content(part, step, request), self._bill(part, step, request))

    def _listen(self, part: _Part, request: Request) -> None:
        ledger = self._ledger
        for call in part.spawned.keys() & request.results.keys():
            name, result = part.spawned[call], request.results[call]
            if found := re.search(r"agentId: (\w+)", result):
                ledger.ids[name] = found[1]
            if result.startswith("Async agent launched"):
                ledger.in_background.add(name)
            if name not in ledger.in_background or f"<task-id>{ledger.ids.get(name)}<" in request.heard:
                part.awaited.discard(name)
        ledger.resumes |= {
            name: request.results[call] for call, name in part.resumed.items() if call in request.results
        }
        if part.role.name == MAIN:
            ledger.heard_by_main = request.heard

    def _next_step(self, part: _Part) -> Step | None:
        if part.dawdles:
            part.dawdles = False
            self._turn.wait_for(lambda: not any(self._parts[name].steps for name in part.awaited), _LONGEST_HOLD)
            self._turn.wait_for(lambda: False, _ENDING_SECONDS)
        if part.awaited or not part.steps:
            return None
        match step := part.steps[0]:
            case Fail():
                return step
            case Hold(role):
                if not self._turn.wait_for(lambda: not self._parts[role].steps, _LONGEST_HOLD):
                    self._ledger.faults.append(f"{role!r} never took its last step, which {part.role.name!r} awaited")
            case Order(role, after):
                self._turn.wait_for(lambda: any(bill.role == after for bill in self._ledger.bills), _LONGEST_HOLD)
                if self._turn.wait_for(lambda: role in self._ledger.ids, _LONGEST_HOLD):
                    self._stop(self._ledger.ids[role])
                else:
                    self._ledger.faults.append(f"the parent of {role!r} was never told its id, so it got no order")
        part.steps.popleft()
        return self._next_step(part) if isinstance(step, Hold | Order) else step

    def _content(self, part: _Part, step: Step | None, request: Request) -> list[Json]:
        calls = []
        match step:
            case Read(path):
                calls = [_call("Read", file_path=f"{self._project}/{path}")]
            case Use(tool):
                calls = [_call(tool, **step.arguments_in(self._project))]
            case Spawn(roles, waits, dawdles):
                wait = {"run_in_background": False} if request.takes("Agent", "run_in_background") else {}
                for role in roles:
                    calls += [
                        _call("Agent", description=role.name, prompt=role.prompt, subagent_type=role.type, **wait)
                    ]
                    part.spawned[calls[-1]["id"]] = role.name
                part.awaited, part.dawdles = {role.name for role in roles if waits}, dawdles
            case Resume(name):
                calls = [_call("SendMessage", to=self._ledger.ids.get(name), summary="Once more", message="Again.")]
                part.resumed[calls[0]["id"]] = name
            case Answer(text) if _HAND_BACK in request.tools:
                calls = [_call(_HAND_BACK, message=text)]
                self._ledger.handed_back.add(part.role.name)
            case Answer(text):
                return [_text(text)]
            case Compact(summary):
                return [_text(f"<summary>{summary}</summary>")]
        return [_THOUGHT, _text(PREFACE), *calls] if calls else [_text(STANDING_BY if part.steps else AFTERWORD)]

    def _bill(self, part: _Part, step: Step | None, request: Request) -> dict[str, int]:
        """As if each agent's last prompt were always still in the cache."""
        prompt = request.tokens + part.output
        read = min(part.cached, prompt)
        tokens = {
            "input": _UNCACHED_TOKENS,
            "output": step.output_tokens if isinstance(step, Read) else _OUTPUT_TOKENS,
            "cache_read": read,
            "cache_write_5m": 0,
            "cache_write_1h": 0,
            # As on a subscription, so that both lifetimes are priced.
            "cache_write_1h" if part.role.name == MAIN else "cache_write_5m": prompt - read,
        }
        compacts = isinstance(step, Compact)
        part.cached, part.output = (0, 0) if compacts else (prompt, part.output + tokens["output"])
        self._ledger.bills.append(Bill(role=part.role.name, model=request.model, tokens=tokens, compacts=compacts))
        return tokens


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _call(tool: str, **arguments: object) -> Json:
    return {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": tool, "input": arguments}
