"""A response's `usage`, and the traps in counting it."""

from __future__ import annotations

from typing import Literal

from msgspec.structs import replace

from agenttop.claude.transcripts.records import NAME_CHARS, GatewayResponse, Stream
from agenttop.claude.transcripts.schema import Message, RareFields, Usage
from agenttop.cost.credit import merged
from agenttop.cost.model_names import is_on_bedrock
from agenttop.model.usage import Request, Tokens

SYNTHETIC = "<synthetic>"
NO_USAGE = Usage()
_PROMPT_CHANGES = ("tools_changed", "system_changed", "messages_changed")


def tokens_of(usage: Usage) -> Tokens:
    split, written = usage.cache_creation, usage.cache_creation_input_tokens
    hour = (split.ephemeral_1h_input_tokens or 0) if split else 0
    if written is None:
        written = hour + ((split.ephemeral_5m_input_tokens or 0) if split else 0)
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
    """Adds one row's account of a response. With no stop reason, its output count may not be the final one."""
    usage = message.usage or NO_USAGE
    tokens, tools = tokens_of(usage), usage.server_tool_use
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
        searches=(tools.web_search_requests or 0) if tools else 0,
        echo=echo,
        effort=effort,
        rewritten=miss_reason is not None and miss_reason.type in _PROMPT_CHANGES,
        route=_bedrock_id(stream.facts.model or ""),
    )
    requests = stream.requests
    for each in _with_passes(request, usage.iterations) if usage.iterations else (request,):
        requests[each.id] = merged(requests[each.id], each) if each.id in requests else each


def _bedrock_id(requested: str) -> str:
    """Bedrock's reply names the bare model. Only the id that was asked for has the region, which sets the price."""
    return requested[:NAME_CHARS] if is_on_bedrock(requested) else ""


def _with_passes(request: Request, passes: tuple[Usage, ...]) -> list[Request]:
    """The response itself, then whatever else was billed inside it."""
    fell_back = any(each.type == "fallback_message" for each in passes)
    context, extras = request.context, []
    for number, each in enumerate(passes):
        tokens = tokens_of(each)
        if each.type in ("message", "fallback_message"):
            context = tokens.prompt or context
        # An attempt that was declined is billed only if it wrote something.
        if each.type in ("advisor_message", "compaction") or (fell_back and each.type == "message" and tokens.output):
            extra = Request(
                id=f"{request.id}#{number}",
                model=each.model or request.model,
                at=request.at,
                tokens=tokens,
                asked=request.asked,
                context=tokens.prompt,
                role="extra",
                fast=request.fast and each.type == "compaction",
                us_only=request.us_only,
                echo=request.echo and request.echo + 1 + number,
                compacts=each.type == "compaction",
                route=request.route,
            )
            extras.append(extra)
    return [request if context == request.context else replace(request, context=context), *extras]


def is_placeholder(output_tokens: int, characters: int) -> bool:
    """Whether an output count is too small for what was written, and so is not the final one."""
    return output_tokens <= 10 or output_tokens * 20 < characters


def gateway_key(stream: Stream, message: Message, row: RareFields, offset: int) -> str:
    """Tells one agent's responses apart where their ids cannot: a gateway may give them all the same."""
    now = GatewayResponse(
        key=f"{message.id}:{row.uuid or f'{stream.path}:{offset}'}",
        id=message.id,
        request=row.request_id or "",
        stop_reason=message.stop_reason or "",
        prompt=tokens_of(message.usage or NO_USAGE).prompt,
    )
    if (last := stream.gateway) and last.id == now.id and _continues(last, now, message, row):
        now = replace(now, key=last.key)
    stream.gateway = now
    return now.key


def _continues(last: GatewayResponse, now: GatewayResponse, message: Message, row: RareFields) -> bool:
    if now.request and now.request == last.request:
        return True
    if row.api_block_index is not None:
        return bool(row.api_block_index)
    if not last.input_came:
        is_another_request = now.request and last.request and last.stop_reason == "end_turn"
        return not last.stop_reason or (now.prompt == last.prompt and not is_another_request)
    # Calls run while the response streams, so results can lie between its rows. A new prompt would be longer.
    opens_with_call = any(block.type == "tool_use" for block in message.blocks[:1])
    return 0 < now.prompt == last.prompt and not now.request and (opens_with_call or not last.stop_reason)
