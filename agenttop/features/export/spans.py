"""A run as spans, named by OpenTelemetry's GenAI conventions."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from agenttop import __version__
from agenttop.features.export.settings import OtelSettings
from agenttop.model.agent import WENT_WRONG, Agent
from agenttop.model.entry import Step
from agenttop.model.session import Session
from agenttop.model.text import ReadBody, ReadExcerpt
from agenttop.model.usage import Request

Value = str | int | float | bool
Attributes = dict[str, Value]
SCOPE = ("agenttop", __version__)


class Span(NamedTuple):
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
        start, end = (round(at * 1000) * 1_000_000 for at in (self.start, max(self.start, self.end)))
        return start, end


class SpanTrace(NamedTuple):
    id: str
    resource: Attributes
    span_count: int
    spans: Callable[[], Iterator[Span]]  # Made as they are asked for: with content, all of them outweigh the session.


def trace_of(session: Session, read: ReadBody | None, excerpt: ReadExcerpt, settings: OtelSettings) -> SpanTrace:
    """With `read`, prompts, results and tool text are included. Ids come from the session's own, so they are stable."""
    agents = session.agents.values()
    # A response that several transcripts hold is still one span.
    owners = {request.id: agent.id for agent in agents for request in agent.work.requests}
    wanted = {(agent.parent, agent.call_id) for agent in agents if agent.call_id}
    spawns = {key for agent in agents for step in _calls(agent) if (key := (agent.id, step.id)) in wanted}
    span_ids = _agent_span_ids(session)

    def spans() -> Iterator[Span]:
        for agent in agents:
            parent = agent.parent and span_ids[agent.parent]
            if (agent.parent, agent.call_id) in spawns:
                parent = _id(session.id, "call", agent.parent, agent.call_id)
            yield (own := _agent_span(session, agent, span_ids[agent.id], parent, read))
            requests = {request.id: request for request in agent.work.requests if owners[request.id] == agent.id}
            yield from (_chat_span(session, agent, own, request) for request in requests.values())
            yield from (
                _tool_span(session, agent, own, step.in_words(excerpt) if step.error else step, read)
                for step in _calls(agent)
            )

    limit = settings.value_length_limit
    return SpanTrace(
        id=_id(session.id, size=16),
        resource=_given({"service.name": "claude-code", "service.version": session.version, **settings.resource}),
        span_count=len(agents) + len(owners) + sum(len(_calls(agent)) for agent in agents),
        spans=spans if limit is None else lambda: (_limited(span, limit) for span in spans()),
    )


def _agent_span_ids(session: Session) -> dict[str, str]:
    """Returns the id of each agent's span.

    A spawn has a stand-in id until its transcript appears, so its span is named after its call, which never changes.
    """
    span_ids = {}
    used_calls = set()
    for agent in session.agents.values():
        # The agents of a skill or a workflow have no stand-in, and their call may be found only later.
        is_spawn = agent.call_id is not None and agent.kind not in ("skill", "workflow")
        if is_spawn and agent.call_id not in used_calls:
            used_calls.add(agent.call_id)
            span_ids[agent.id] = _id(session.id, "spawn", agent.call_id)
        else:
            span_ids[agent.id] = _id(session.id, "agent", agent.id)
    return span_ids


def _calls(agent: Agent) -> list[Step]:
    return list({step.id: step for step in agent.work.steps if step.kind == "call"}.values())


def _limited(span: Span, limit: int) -> Span:
    cut = {key: value[:limit] if isinstance(value, str) else value for key, value in span.attributes.items()}
    return span._replace(attributes=cut)


def _id(*parts: str | None, size: int = 8) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=size).hexdigest()


def _given(attributes: Mapping[str, Value | None]) -> Attributes:
    return {key: value for key, value in attributes.items() if value is not None}


def _agent_span(session: Session, agent: Agent, span_id: str, parent: str | None, read: ReadBody | None) -> Span:
    def messages(role: str, text: str, **more: str) -> str:
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}], **more}], ensure_ascii=False)

    went_wrong = agent.status in WENT_WRONG
    attributes = _given(
        {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.provider.name": "anthropic",
            "gen_ai.conversation.id": session.id,
            "gen_ai.agent.id": agent.id,
            "gen_ai.agent.name": agent.type,
            "gen_ai.agent.description": agent.description,
            "error.type": agent.status.value if went_wrong else None,
            "agenttop.status": agent.status.value,
            "agenttop.depth": agent.depth,
            "agenttop.own_cost_usd": agent.own.cost,
            "agenttop.subtree_cost_usd": agent.subtree.cost,
            "agenttop.lower_bound": agent.subtree.lower_bound,
        }
    )
    if read and agent.prompt:
        attributes["gen_ai.input.messages"] = messages("user", read(agent.prompt))
    if read and agent.result:
        answer = "\n\n".join(map(read, agent.result))
        attributes["gen_ai.output.messages"] = messages("assistant", answer, finish_reason="stop")
    start = agent.started or session.last_at or 0.0
    return Span(
        id=span_id,
        parent=parent,
        name=f"invoke_agent {agent.type or ''}".strip(),
        start=start,
        end=agent.ended or session.last_at or start,
        attributes=attributes,
        error=agent.reason if went_wrong else None,
    )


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
        "gen_ai.usage.cache_creation.input_tokens": cache_write,  # Its earlier name, which programs still read.
        "agenttop.depth": agent.depth,
        "agenttop.cost_usd": request.cost,
        "agenttop.lower_bound": request.lower_bound,
    }
    return Span(
        id=_id(session.id, "chat", request.id),
        parent=parent.id,
        name=f"chat {request.model}",
        start=request.asked,
        end=request.at,
        attributes=_given(attributes),
        is_client=True,
    )


def _tool_span(session: Session, agent: Agent, parent: Span, step: Step, read: ReadBody | None) -> Span:
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": step.tool,
        "gen_ai.tool.call.id": step.id,
        "gen_ai.tool.call.arguments": read(replace(step.body, part="json")) if read else None,
        "gen_ai.tool.call.result": read(step.output) if read and step.output else None,
        "error.type": "tool_error" if step.error else None,
        "agenttop.depth": agent.depth,
    }
    return Span(
        id=_id(session.id, "call", agent.id, step.id),
        parent=parent.id,
        name=f"execute_tool {step.tool}",
        start=step.at,
        end=step.ended or parent.end,
        attributes=_given(attributes),
        error=step.error or None,
    )
