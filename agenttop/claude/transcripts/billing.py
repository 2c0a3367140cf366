"""This module turns a response's `usage` into requests, and avoids the traps in counting it."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal

from msgspec.structs import replace

from agenttop.claude.transcripts.records import NAME_CHARS, GatewayResponse, Stream
from agenttop.claude.transcripts.schema import CacheWrites, Message, RareFields, ServerTools, Usage
from agenttop.cost.credit import merged
from agenttop.cost.model_names import is_on_bedrock
from agenttop.model.usage import Request, Tokens

SYNTHETIC = "<synthetic>"
NO_USAGE = Usage()
_NO_CACHE_WRITES = CacheWrites()
_NO_SERVER_TOOLS = ServerTools()
_PROMPT_CHANGES = ("tools_changed", "system_changed", "messages_changed")
_MAX_PLACEHOLDER_TOKENS = 10
_MAX_CHARS_PER_TOKEN = 20
# A call's framing takes tokens too. In real sessions, the final count of a response with a call is never below this.
_MIN_TOKENS_WITH_CALL = 40


def tokens_of(usage: Usage) -> Tokens:
    """Return the counts. The total of cache writes outranks their split by lifetime, if the two disagree."""
    split = usage.cache_creation or _NO_CACHE_WRITES
    hour = split.ephemeral_1h_input_tokens or 0
    written = usage.cache_creation_input_tokens
    if written is None:
        written = hour + (split.ephemeral_5m_input_tokens or 0)
    elif hour > written:
        hour = written
    return Tokens(
        input=usage.input_tokens or 0,
        output=usage.output_tokens or 0,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write_5m=written - hour,
        cache_write_1h=hour,
    )


def bill(
    stream: Stream,
    key: str,
    message: Message,
    at: float,
    echo: int = 0,
    role: Literal["turn", "aside"] = "turn",
    effort: str = "",
) -> None:
    """Add one row's account of a response. With no stop reason, its output count may not be the final one."""
    usage = message.usage or NO_USAGE
    tokens = tokens_of(usage)
    server_tools = usage.server_tool_use or _NO_SERVER_TOOLS
    miss_reason = message.diagnostics.cache_miss_reason if message.diagnostics else None
    request = Request(
        id=key,
        model=message.model or "unknown",
        at=at,
        tokens=tokens,
        asked=stream.input_at if 0 < stream.input_at < at else at,
        context=tokens.prompt,
        lower_bound=not message.stop_reason,
        role=role,
        fast=usage.speed == "fast",
        us_only=usage.inference_geo == "us",
        searches=server_tools.web_search_requests or 0,
        echo=echo,
        effort=effort,
        rewritten=miss_reason is not None and miss_reason.type in _PROMPT_CHANGES,
        route=_bedrock_id(stream.facts.model or ""),
    )
    if usage.iterations:
        for billed in _with_passes(request, usage.iterations):
            add_request(stream.requests, billed)
    else:
        add_request(stream.requests, request)


def add_request(requests: dict[str, Request], request: Request) -> None:
    """Add a request, or merge it with the account of the same response that is there."""
    if request.id in requests:
        request = merged(requests[request.id], request)
    requests[request.id] = request


@lru_cache(maxsize=64)
def _bedrock_id(requested: str) -> str:
    """Bedrock's reply names the bare model. Only the id that was asked for has the region, which sets the price."""
    return requested[:NAME_CHARS] if is_on_bedrock(requested) else ""


def _with_passes(request: Request, passes: tuple[Usage, ...]) -> list[Request]:
    """Return the response itself, and then whatever else was billed inside it."""
    fell_back = any(usage.type == "fallback_message" for usage in passes)
    context = request.context
    extras = []
    for number, usage in enumerate(passes):
        tokens = tokens_of(usage)
        if usage.type in ("message", "fallback_message"):
            context = tokens.prompt or context
        # An attempt that was declined is billed only if it wrote something.
        is_billed_attempt = fell_back and usage.type == "message" and tokens.output > 0
        if is_billed_attempt or usage.type in ("advisor_message", "compaction"):
            extras.append(_extra_request(request, number, usage, tokens))
    if context != request.context:
        request = replace(request, context=context)
    return [request, *extras]


def _extra_request(request: Request, number: int, usage: Usage, tokens: Tokens) -> Request:
    compacts = usage.type == "compaction"
    return Request(
        id=f"{request.id}#{number}",
        model=usage.model or request.model,
        at=request.at,
        tokens=tokens,
        asked=request.asked,
        context=tokens.prompt,
        role="extra",
        fast=request.fast and compacts,
        us_only=request.us_only,
        echo=request.echo + 1 + number if request.echo else 0,
        compacts=compacts,
        route=request.route,
    )


def is_placeholder(output_tokens: int, characters: int, has_call: bool) -> bool:
    """Say whether an output count is too small for what was written, and so is not the final one."""
    if has_call and output_tokens < _MIN_TOKENS_WITH_CALL:
        return True
    return output_tokens <= _MAX_PLACEHOLDER_TOKENS or output_tokens * _MAX_CHARS_PER_TOKEN < characters


def gateway_key(stream: Stream, message: Message, row: RareFields, offset: int) -> str:
    """Return a key that tells one agent's responses apart where their ids cannot: a gateway may repeat one id."""
    row_id = row.uuid or f"{stream.path}:{offset}"
    current = GatewayResponse(
        key=f"{message.id}:{row_id}",
        id=message.id,
        request=row.request_id or "",
        stop_reason=message.stop_reason or "",
        prompt=tokens_of(message.usage or NO_USAGE).prompt,
    )
    last = stream.gateway
    if last and last.id == current.id and _continues(last, current, message, row):
        current = replace(current, key=last.key)
    stream.gateway = current
    return current.key


def _continues(last: GatewayResponse, current: GatewayResponse, message: Message, row: RareFields) -> bool:
    """Say whether a row belongs to the same response as the last one, whose id it shares."""
    if current.request and current.request == last.request:
        return True
    if row.api_block_index is not None:
        return bool(row.api_block_index)
    if not last.input_came:
        is_another_request = current.request and last.request and last.stop_reason == "end_turn"
        return not last.stop_reason or (current.prompt == last.prompt and not is_another_request)
    # Calls run while the response streams, so results can lie between its rows. A new prompt would be longer.
    opens_with_call = any(block.type == "tool_use" for block in message.blocks[:1])
    return 0 < current.prompt == last.prompt and not current.request and (opens_with_call or not last.stop_reason)
