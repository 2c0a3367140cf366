"""This module turns a run into spans, named by OpenTelemetry's GenAI conventions."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.features.export.settings import OtelSettings
from agenttop.model.agent import WENT_WRONG, Agent
from agenttop.model.entry import Step
from agenttop.model.session import Session
from agenttop.model.text import ReadBody, ReadExcerpt
from agenttop.model.usage import Request

Value = str | int | float | bool
Attributes = dict[str, Value]

SCOPE_NAME = "agenttop"
_TRACE_ID_BYTES = 16
_SPAN_ID_BYTES = 8


class Span(NamedTuple):
    """A span stands for an agent, a request or a tool call."""

    id: str
    parent: str | None
    name: str
    start: float
    end: float
    attributes: Attributes
    error: str | None = None
    is_client: bool = False

    @property
    def nanoseconds(self) -> tuple[int, int]:
        """Return the start and the end, which never comes before the start."""
        return _nanoseconds(self.start), _nanoseconds(max(self.start, self.end))


class SpanTrace(NamedTuple):
    """A trace makes its spans as they are asked for: with content, all of them outweigh the session."""

    id: str
    resource: Attributes
    span_count: int
    spans: Callable[[], Iterator[Span]]


def trace_of(session: Session, read: ReadBody | None, excerpt: ReadExcerpt, settings: OtelSettings) -> SpanTrace:
    """Return the session's trace. With `read`, it includes prompts, results and tool text.

    Its ids come from the session's own, so they are the same in every export.
    """
    builder = _SpanBuilder(session, read, excerpt)
    limit = settings.value_length_limit

    def spans() -> Iterator[Span]:
        for agent in session.agents.values():
            for span in builder.spans_of(agent):
                yield span if limit is None else _limited(span, limit)

    resource = {"service.name": "claude-code", "service.version": session.version, **settings.resource}
    return SpanTrace(
        id=_hashed_id(session.id, size=_TRACE_ID_BYTES),
        resource=_without_none(resource),
        span_count=builder.span_count,
        spans=spans,
    )


class _SpanBuilder:
    """The builder knows where each of a session's spans belongs."""

    def __init__(self, session: Session, read: ReadBody | None, excerpt: ReadExcerpt) -> None:
        self._session = session
        self._read = read
        self._excerpt = excerpt
        self._span_ids = _agent_span_ids(session)
        # A response or a call that is on disk several times is still one span.
        self._request_owners: dict[str, str] = {}
        self._calls: dict[str, dict[str, Step]] = {}  # The keys are an agent's id, then a call's.
        for agent in session.agents.values():
            self._request_owners.update((request.id, agent.id) for request in agent.work.requests)
            self._calls[agent.id] = {step.id: step for step in agent.work.steps if step.kind == "call"}

    @property
    def span_count(self) -> int:
        call_count = sum(len(calls) for calls in self._calls.values())
        return len(self._session.agents) + len(self._request_owners) + call_count

    def spans_of(self, agent: Agent) -> Iterator[Span]:
        """Yield the agent's own span, then those of its requests and its calls."""
        session = self._session
        agent_span = _agent_span(session, agent, self._span_ids[agent.id], self._parent_span_id(agent), self._read)
        yield agent_span
        requests = {request.id: request for request in agent.work.requests}
        for request in requests.values():
            if self._request_owners[request.id] == agent.id:
                yield _chat_span(session, agent, agent_span, request)
        for step in self._calls[agent.id].values():
            worded = step.with_excerpts(self._excerpt) if step.error else step
            yield _tool_span(session, agent, agent_span, worded, self._read)

    def _parent_span_id(self, agent: Agent) -> str | None:
        """An agent hangs under the call that spawned it or, if that is not on disk, under its parent."""
        if not agent.parent:
            return None
        if agent.call_id and agent.call_id in self._calls[agent.parent]:
            return _hashed_id(self._session.id, "call", agent.parent, agent.call_id)
        return self._span_ids[agent.parent]


def _agent_span_ids(session: Session) -> dict[str, str]:
    """Return the id of each agent's span.

    A spawn has a stand-in id until its transcript appears, so its span is named after its call, which never changes.
    """
    span_ids = {}
    used_calls = set()
    for agent in session.agents.values():
        # The agents of a skill or a workflow have no stand-in, and their call may be found only later.
        is_spawn = agent.call_id is not None and agent.kind not in ("skill", "workflow")
        if is_spawn and agent.call_id not in used_calls:
            used_calls.add(agent.call_id)
            span_ids[agent.id] = _hashed_id(session.id, "spawn", agent.call_id)
        else:
            span_ids[agent.id] = _hashed_id(session.id, "agent", agent.id)
    return span_ids


def _agent_span(session: Session, agent: Agent, span_id: str, parent: str | None, read: ReadBody | None) -> Span:
    attributes: dict[str, Value | None] = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.conversation.id": session.id,
        "gen_ai.agent.id": agent.id,
        "gen_ai.agent.name": agent.type,
        "gen_ai.agent.description": agent.description,
        "error.type": agent.status.value if agent.status in WENT_WRONG else None,
        "agenttop.status": agent.status.value,
        "agenttop.depth": agent.depth,
        "agenttop.own_cost_usd": agent.own.cost,
        "agenttop.subtree_cost_usd": agent.subtree.cost,
        "agenttop.lower_bound": agent.subtree.lower_bound,
    }
    if read and agent.prompt:
        attributes["gen_ai.input.messages"] = _messages_json("user", read(agent.prompt))
    if read and agent.result:
        answer = "\n\n".join(map(read, agent.result))
        attributes["gen_ai.output.messages"] = _messages_json("assistant", answer, finish_reason="stop")
    start = agent.started or session.last_at or 0.0
    return Span(
        id=span_id,
        parent=parent,
        name=f"invoke_agent {agent.type or ''}".strip(),
        start=start,
        end=agent.ended or session.last_at or start,
        attributes=_without_none(attributes),
        error=agent.reason if agent.status in WENT_WRONG else None,
    )


def _messages_json(role: str, text: str, **fields: str) -> str:
    message = {"role": role, "parts": [{"type": "text", "content": text}], **fields}
    return json.dumps([message], ensure_ascii=False)


def _chat_span(session: Session, agent: Agent, parent: Span, request: Request) -> Span:
    tokens = request.tokens
    cache_write = tokens.cache_write_5m + tokens.cache_write_1h
    attributes: dict[str, Value | None] = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.conversation.id": session.id,
        "gen_ai.request.model": request.model,
        "gen_ai.response.model": request.model,
        "gen_ai.response.id": request.id,
        "gen_ai.usage.input_tokens": tokens.prompt,  # By the conventions, this includes the cached ones.
        "gen_ai.usage.output_tokens": tokens.output,
        "gen_ai.usage.cache_read.input_tokens": tokens.cache_read,
        "gen_ai.usage.cache_write.input_tokens": cache_write,
        "gen_ai.usage.cache_creation.input_tokens": cache_write,  # Programs still read this earlier name.
        "agenttop.depth": agent.depth,
        "agenttop.cost_usd": request.cost,
        "agenttop.lower_bound": request.lower_bound,
    }
    return Span(
        id=_hashed_id(session.id, "chat", request.id),
        parent=parent.id,
        name=f"chat {request.model}",
        start=request.asked,
        end=request.at,
        attributes=_without_none(attributes),
        is_client=True,
    )


def _tool_span(session: Session, agent: Agent, parent: Span, step: Step, read: ReadBody | None) -> Span:
    attributes: Attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": step.tool,
        "gen_ai.tool.call.id": step.id,
    }
    if read:
        attributes["gen_ai.tool.call.arguments"] = read(replace(step.body, part="json"))
    if read and step.output:
        attributes["gen_ai.tool.call.result"] = read(step.output)
    if step.error:
        attributes["error.type"] = "tool_error"
    attributes["agenttop.depth"] = agent.depth
    return Span(
        id=_hashed_id(session.id, "call", agent.id, step.id),
        parent=parent.id,
        name=f"execute_tool {step.tool}",
        start=step.at,
        end=step.ended or parent.end,
        attributes=attributes,
        error=step.error or None,
    )


def _limited(span: Span, limit: int) -> Span:
    """Cut each text among the span's attributes to so many characters."""
    attributes = {key: value[:limit] if isinstance(value, str) else value for key, value in span.attributes.items()}
    return span._replace(attributes=attributes)


def _hashed_id(*parts: str | None, size: int = _SPAN_ID_BYTES) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=size).hexdigest()


def _without_none(attributes: Mapping[str, Value | None]) -> Attributes:
    return {key: value for key, value in attributes.items() if value is not None}


def _nanoseconds(seconds: float) -> int:
    """Transcripts count in milliseconds, so anything finer would be a rounding error."""
    return round(seconds * 1000) * 1_000_000
