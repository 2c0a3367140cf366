"""One agent's user and assistant rows, turned into events."""

from __future__ import annotations

from typing import Any

import orjson

from agenttop.claude.transcripts import framing
from agenttop.claude.transcripts.billing import SYNTHETIC, GatewayKeys, requests_of
from agenttop.claude.transcripts.events import (
    Billed,
    Event,
    Fact,
    Notified,
    Outcome,
    Returned,
    Source,
    Spawn,
    State,
    Touched,
)
from agenttop.claude.transcripts.notices import notices_in
from agenttop.claude.values import Json, as_dict, as_str, make
from agenttop.model.agent import Ref, Step
from agenttop.model.types import DEFAULT_TYPE

AGENT_TOOLS = ("Agent", "Task")
SUMMARY_CHARS = 120
ERROR_CHARS = 400

_SPAWN_TOOLS = frozenset({*AGENT_TOOLS, "Skill", "Workflow"})
_POLL_TOOLS = ("TaskOutput", "AgentOutputTool")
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
        self._asked = ""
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
        echo = 0 if key.startswith("msg_") else hash((as_str(message.get("id")), repr(blocks_of(row))))
        for request in requests_of(key, model or "unknown", at, as_dict(message.get("usage"))):
            self.events.append(
                make(Billed, (at, request, stop_reason, echo and hash((echo, request.role, request.model))))
            )
        if (asked := as_str(row.get("requestedModel"))) and asked != self._asked:
            self._asked = asked
            self.events.append(Fact(at, "model", asked))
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
        size = len(as_str(arguments.get("message"))) if tool == "SubagentHandback" else len(encoded)
        body = make(Ref, (self.path, offset, index, "input", size, 0))
        self.events.append(
            make(Step, ("call", at, body, summary_of(subject), digest, tool or "?", call, None, None, "", False, False))
        )
        if tool in _CHANGES_FILE and subject:
            self.events.append(make(Touched, (at, call, subject[:4096], _CHANGES_FILE[tool])))
        elif tool in _POLL_TOOLS:
            self._spawns[call] = tool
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
            self.events.append(Fact(at, "compacted", at))
            return
        for index, block in enumerate(blocks_of(row)):
            kind = block.get("type") if type(block) is dict else None
            if kind == "tool_result":
                self._result(at, offset, index, block, as_dict(row.get("toolUseResult")))
            elif kind == "text":
                self._said(at, offset, index, as_str(block.get("text")), row)
        if row.get("toolEndsTurn"):
            self.events.append(Fact(at, "turn-ended"))

    def _said(self, at: float, offset: int, index: int, text: str, holder: Json) -> None:
        role, self._after_command = framing.role_of(text), framing.is_local_command(text)
        if role == "message":
            if text.startswith(framing.FORK):
                self.events = [event for event in self.events if isinstance(event, Fact)]
            if text := framing.bare_message(text):
                body, hidden = Ref(self.path, offset, index, "message", len(text)), holder.get("isMeta") is True
                self.events.append(Step("message", at, body, summary_of(text), hash(text), hidden=hidden))
        elif role == "notification":
            self.notices(at, offset, index, text, "delivered", "turnLimit" in as_dict(holder.get("origin")))
            body = Ref(self.path, offset, index, "text", len(text))
            self.events.append(Step("notice", at, body, summary_of(notice_summary(text)), tool="notification"))
        elif role == "interrupt":
            self.events.append(Step("interrupt", at, Ref(self.path, offset, index, "text", len(text)), "Interrupted"))
        elif self._after_command and (typed := framing.bare_message(text)):
            body = Ref(self.path, offset, index, "message", len(typed))
            self.events.append(Fact(at, "command", Step("message", at, body, summary_of(typed), hash(typed))))

    def queued_command(self, at: float, offset: int, attachment: Json) -> None:
        """A message or notification that reached the agent in the middle of a turn."""
        # In auto mode each subagent is shown what the user last typed, at the time that it was typed.
        if "forwardedIntent" not in attachment:
            self._said(at, offset, 0, framing.text_of(attachment.get("prompt")), {"origin": attachment.get("origin")})

    def notices(self, at: float, offset: int, index: int, text: str, source: Source, cut_off: bool = False) -> None:
        found = notices_in(text)
        for item, notice in enumerate(found):
            result = Ref(self.path, offset, index, "notice", len(notice.result), item) if notice.result else None
            word = "cut-off" if cut_off and len(found) == 1 and notice.word == "completed" else notice.word
            summary, digest = summary_of(notice.summary, ERROR_CHARS), hash(notice.identity)
            self.events += [Notified(at, task, word, summary, source, result, digest) for task in notice.tasks]

    def _result(self, at: float, offset: int, index: int, block: Json, details: Json) -> None:
        call, text = as_str(block.get("tool_use_id")), framing.text_of(block.get("content"))
        error = (summary_of(framing.bare_error(text), ERROR_CHARS) or "error") if block.get("is_error") is True else ""
        output = make(Ref, (self.path, offset, index, "output", len(text), 0))
        self.events.append(make(Returned, (at, call, output, error, framing.was_cancelled(error))))
        if (tool := self._spawns.pop(call, None)) is None:
            return
        if tool in _POLL_TOOLS:
            if text.startswith("<retrieval_status>"):
                self.notices(at, offset, index, text, "polled")
            return
        agent = as_str(details.get("agentId")) or (framing.agent_named_in(text) if tool in AGENT_TOOLS else "")
        result = Ref(self.path, offset, index, "hand-back", len(framing.bare_result(text)))
        if text.lstrip().startswith(framing.PERSISTED) and (whole := framing.text_of(details.get("content"))):
            result = Ref(self.path, offset, index, "whole", len(whole))
        run, task, workflow = (as_str(details.get(name)) for name in ("runId", "taskId", "workflowName"))
        self.events.append(Outcome(at, call, _state(text, error, details), agent, error, result, run, task, workflow))


def notice_summary(text: str) -> str:
    said = [n.summary or (f"Report: {n.result}" if n.word == "reported" else "") for n in notices_in(text)]
    return "; ".join(filter(None, said)) or framing.tag(text, "summary") or "A teammate is idle"


def _state(text: str, error: str, details: Json) -> State:
    status = as_str(details.get("status"))
    if error:
        return "stopped" if framing.is_by_user(error) else "cancelled" if framing.was_cancelled(error) else "failed"
    if status == "teammate_spawned":
        return "teammate"
    if status.endswith("_launched") or details.get("isAsync") is True or (not status and framing.is_receipt(text)):
        return "launched"
    if details.get("turnLimit") or framing.was_cut_off(text):
        return "cut-off"
    return "completed" if status == "completed" or framing.HAND_BACK in text else "returned"
