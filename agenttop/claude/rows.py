"""One agent's user and assistant rows, turned into events."""

from __future__ import annotations

from typing import Any, Literal

import orjson

from agenttop.claude import framing
from agenttop.claude.billing import SYNTHETIC, GatewayKeys, requests_of
from agenttop.claude.events import Billed, Event, Fact, Notified, Outcome, Returned, Spawn, Touched
from agenttop.claude.values import Json, as_dict, as_str, make
from agenttop.model.agent import Ref, Step
from agenttop.model.types import DEFAULT_TYPE

AGENT_TOOLS = ("Agent", "Task")
SUMMARY_CHARS = 120
ERROR_CHARS = 400

_SPAWN_TOOLS = frozenset({*AGENT_TOOLS, "Skill", "Workflow"})
_CHANGES_FILE = {"Read": False, "Edit": True, "MultiEdit": True, "Write": True, "NotebookEdit": True}
# The argument that best says what a call is about.
_SUBJECTS = ("file_path", "command", "pattern", "query", "url", "description", "skill", "summary", "path")


def blocks_of(row: Json) -> list[Any]:
    message = row.get("message")
    content = message.get("content") if type(message) is dict else None
    return content if type(content) is list else [{"type": "text", "text": content}] if type(content) is str else []


def summary_of(text: str, limit: int = SUMMARY_CHARS) -> str:
    if len(text) <= limit and text.isprintable():
        return text.strip()
    line = text[: 2 * limit].strip().replace("\n", " ")
    return line if len(line) <= limit else line[: limit - 1] + "…"


class Stream:
    """The events of one agent in one file."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.events: list[Event] = []
        self.relayed = False  # A partial copy, from the parent's `progress` rows.
        self.replaying = False  # A fork's file opens with its parent's message.
        self.gateway = GatewayKeys(path)
        self._after_command = False
        self._spawns: dict[str, str] = {}

    def assistant(self, at: float, offset: int, row: Json, repeated: bool) -> None:
        if self.replaying:
            return
        message = as_dict(row.get("message"))
        model, key = as_str(message.get("model")), as_str(message.get("id"))
        if row.get("isApiErrorMessage") is True:
            if not repeated:
                text = framing.text_of(message.get("content"))
                body = Ref(self.path, offset, 0, "text", len(text))
                self.events.append(Step("error", at, body, summary_of(text, ERROR_CHARS) or "API error"))
            return
        if model == SYNTHETIC:
            return
        if not key.startswith("msg_"):
            if repeated:
                return
            key = self.gateway.key_for(row, message, offset)
        stop_reason = as_str(message.get("stop_reason"))
        for request in requests_of(key, model or "unknown", at, as_dict(message.get("usage"))):
            self.events.append(make(Billed, (at, request, stop_reason)))
        if repeated:
            return
        for index, block in enumerate(blocks_of(row)):
            kind = block.get("type") if type(block) is dict else None
            if kind == "tool_use":
                self._call(at, offset, index, block, as_str(row.get("cwd")))
            elif kind in ("text", "thinking") and (text := as_str(block.get(kind))) and not text.isspace():
                self.events.append(Step(kind, at, Ref(self.path, offset, index, "text", len(text)), summary_of(text)))

    def _call(self, at: float, offset: int, index: int, block: Json, cwd: str) -> None:
        call, tool, arguments = as_str(block.get("id")), as_str(block.get("name")), as_dict(block.get("input"))
        try:
            encoded = orjson.dumps(arguments)
        except TypeError:  # Nested deeper than orjson writes.
            encoded = call.encode()
        for name in _SUBJECTS:
            if type(subject := arguments.get(name)) is str:
                break
        else:
            subject = next((value for value in arguments.values() if type(value) is str), "")
        if cwd and subject.startswith(cwd) and subject[len(cwd) : len(cwd) + 1] in ("/", "\\"):
            subject = subject[len(cwd) + 1 :]
        digest = hash((tool, encoded))
        body = make(Ref, (self.path, offset, index, "input", len(encoded)))
        self.events.append(
            make(Step, ("call", at, body, summary_of(subject), digest, tool or "?", call, None, None, ""))
        )
        if tool in _CHANGES_FILE and subject:
            self.events.append(make(Touched, (at, call, subject[:4096], _CHANGES_FILE[tool])))
        elif tool in _SPAWN_TOOLS:
            self._spawns[call] = tool
            prompt = as_str(arguments.get("prompt")).strip()
            self.events.append(
                Spawn(
                    at,
                    call,
                    tool,
                    summary_of(as_str(arguments.get("subagent_type")) or DEFAULT_TYPE) if tool in AGENT_TOOLS else None,
                    summary_of(as_str(arguments.get("description")) or as_str(arguments.get("skill"))),
                    Ref(self.path, offset, index, "prompt", len(prompt)) if prompt else None,
                    hash(prompt) if prompt else None,
                    as_str(arguments.get("model")) or None,
                    as_str(arguments.get("resume")),
                )
            )

    def user(self, at: float, offset: int, row: Json) -> None:
        self.gateway.input_came = True
        self.replaying = False
        follows_command, self._after_command = self._after_command, False
        if follows_command and row.get("isMeta") is True:
            return  # The output of a command such as /context, which the model is not asked to answer.
        if row.get("isCompactSummary") is True:
            size = len(framing.text_of(blocks_of(row)))
            self.events.append(Step("notice", at, Ref(self.path, offset, 0, "text", size), "Conversation compacted"))
            return
        for index, block in enumerate(blocks_of(row)):
            kind = block.get("type") if type(block) is dict else None
            if kind == "tool_result":
                self._result(at, offset, index, block, as_dict(row.get("toolUseResult")))
            elif kind == "text":
                self._said(at, offset, index, as_str(block.get("text")))
        if row.get("toolEndsTurn"):
            self.events.append(Fact(at, "turn-ended"))

    def _said(self, at: float, offset: int, index: int, text: str) -> None:
        role, self._after_command = framing.role_of(text), framing.is_local_command(text)
        if role == "message":
            if text.startswith(framing.FORK):
                self.events = [event for event in self.events if isinstance(event, Fact)]
            if text := framing.bare_message(text):
                body = Ref(self.path, offset, index, "message", len(text))
                self.events.append(Step("message", at, body, summary_of(text), hash(text)))
        elif role == "notification":
            self.notifications(at, offset, text, queued=False)
            body = Ref(self.path, offset, index, "text", len(text))
            self.events.append(Step("notice", at, body, summary_of(framing.tag(text, "summary")), tool="notification"))
        elif role == "interrupt":
            self.events.append(Step("interrupt", at, Ref(self.path, offset, index, "text", len(text)), "Interrupted"))

    def queued_command(self, at: float, offset: int, prompt: object) -> None:
        """A message or notification that reached the agent in the middle of a turn."""
        self._said(at, offset, 0, framing.text_of(prompt))

    def notifications(self, at: float, offset: int, text: str, queued: bool) -> None:
        if framing.role_of(text) == "notification":
            size = len(framing.bare_result(text))
            result = Ref(self.path, offset, 0, "hand-back", size) if queued and size else None
            for task, status, summary, digest in framing.notifications(text):
                self.events.append(Notified(at, task, status, summary_of(summary, ERROR_CHARS), queued, result, digest))

    def _result(self, at: float, offset: int, index: int, block: Json, details: Json) -> None:
        call, text = as_str(block.get("tool_use_id")), framing.text_of(block.get("content"))
        error = (summary_of(framing.bare_error(text), ERROR_CHARS) or "error") if block.get("is_error") is True else ""
        output = make(Ref, (self.path, offset, index, "output", len(text)))
        self.events.append(make(Returned, (at, call, output, error)))
        if (tool := self._spawns.pop(call, None)) is None:
            return
        state: Literal["launched", "teammate", "completed", "failed", "stopped"] = "completed"
        if error:
            state = "stopped" if framing.is_by_user(error) else "failed"
        elif details.get("status") == "teammate_spawned":
            state = "teammate"
        elif details.get("status") == "async_launched" or ("status" not in details and framing.is_receipt(text)):
            state = "launched"
        agent = as_str(details.get("agentId")) or (framing.agent_named_in(text) if tool in AGENT_TOOLS else "")
        result = Ref(self.path, offset, index, "hand-back", len(framing.bare_result(text)))
        run, task, workflow = (as_str(details.get(name)) for name in ("runId", "taskId", "workflowName"))
        self.events.append(Outcome(at, call, state, agent, error, result, run, task, workflow))
