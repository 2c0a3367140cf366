"""A response's `usage`, and the traps in counting it."""

from __future__ import annotations

from agenttop.claude.values import Json, as_count, as_dict, as_list, as_str, make
from agenttop.model.usage import Request, Tokens

SYNTHETIC = "<synthetic>"


def tokens_of(usage: Json) -> Tokens:
    get, split = usage.get, as_dict(usage.get("cache_creation"))
    hour = as_count(split.get("ephemeral_1h_input_tokens"))
    total = get("cache_creation_input_tokens")
    written = hour + as_count(split.get("ephemeral_5m_input_tokens")) if total is None else as_count(total)
    if hour > written:
        hour = written
    counts = as_count(get("input_tokens")), as_count(get("output_tokens")), as_count(get("cache_read_input_tokens"))
    return make(Tokens, (*counts, written - hour, hour))


def requests_of(key: str, model: str, at: float, usage: Json) -> list[Request]:
    """The response itself, then whatever else was billed inside it."""
    fast, us_only = usage.get("speed") == "fast", usage.get("inference_geo") == "us"
    tools, tokens = usage.get("server_tool_use"), tokens_of(usage)
    searches = as_count(tools.get("web_search_requests")) if type(tools) is dict else 0
    passes = [as_dict(item) for item in as_list(usage.get("iterations"))]
    fell_back = any(item.get("type") == "fallback_message" for item in passes)
    context, extras = tokens.prompt, []
    for number, item in enumerate(passes):
        kind, its = item.get("type"), tokens_of(item)
        if kind in ("message", "fallback_message"):
            context = its.prompt or context
        # An attempt that was declined is billed only if it wrote something.
        if kind in ("advisor_message", "compaction") or (fell_back and kind == "message" and its.output):
            its_model, its_speed = as_str(item.get("model")) or model, fast and kind == "compaction"
            extras.append(Request(f"{key}#{number}", its_model, at, its, its_speed, us_only, role="extra"))
    return [Request(key, model, at, tokens, fast, us_only, searches, "turn", context), *extras]


def merged(old: Request, new: Request) -> Request:
    """Counts grow from row to row and copies may be zeroed, so each field's maximum is the truth."""
    a, b = old.tokens, new.tokens
    if a != b:
        hour = max(a.cache_write_1h, b.cache_write_1h)
        written = max(a.cache_write_5m + a.cache_write_1h, b.cache_write_5m + b.cache_write_1h)
        a = Tokens(max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2]), written - hour, hour)
    return Request(
        old.id,
        old.model,
        max(old.at, new.at),
        a,
        old.fast or new.fast,
        old.us_only or new.us_only,
        max(old.searches, new.searches),
        old.role,
        max(old.context, new.context),
    )


def is_placeholder(output_tokens: int, characters: int) -> bool:
    """Whether an output count is too small for what was written, and so is not the final one."""
    return output_tokens <= 10 or output_tokens * 20 < characters


class GatewayKeys:
    """Tells one agent's responses apart where their ids cannot: a gateway may give them all the same."""

    def __init__(self, path: str) -> None:
        self.offset: int | None = None  # Of the latest response's first row.
        self.input_came = False
        self._path = path
        self._key = self._id = self._request = self._stop_reason = ""
        self._prompt = 0

    def key_for(self, row: Json, message: Json, offset: int) -> str:
        message_id, request = as_str(message.get("id")), as_str(row.get("requestId"))
        prompt = tokens_of(as_dict(message.get("usage"))).prompt
        if not (self._key and message_id == self._id and self._continues(row, message, request, prompt)):
            self._key, self.offset = f"{message_id}:{as_str(row.get('uuid')) or f'{self._path}:{offset}'}", offset
        self._id, self._request, self._prompt = message_id, request, prompt
        self._stop_reason, self.input_came = as_str(message.get("stop_reason")), False
        return self._key

    def _continues(self, row: Json, message: Json, request: str, prompt: int) -> bool:
        if request and request == self._request:
            return True
        if "apiBlockIndex" in row:
            return bool(row["apiBlockIndex"])
        if not self.input_came:
            is_another_request = request and self._request and self._stop_reason == "end_turn"
            return not self._stop_reason or (prompt == self._prompt and not is_another_request)
        # Calls run while the response streams, so results can lie between its rows. A new prompt would be longer.
        opens_with = as_dict(next(iter(as_list(message.get("content"))), None)).get("type")
        return 0 < prompt == self._prompt and not request and (opens_with == "tool_use" or not self._stop_reason)
