"""This module declares the fields that we read of Claude Code's rows.

Any field may be missing. A `Raw` field is left as bytes, so it has a size without being decoded.
"""

import re
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Raw, Struct, field
from msgspec.json import Decoder

Count = Annotated[int, Meta(ge=0, lt=10**12)] | None
Time = Annotated[datetime, Meta(tz=True)] | None
_NOTHING = Raw()


class _Api(Struct, gc=False):
    """Its subclasses' fields are named as the API names them."""


class _Own(Struct, gc=False, rename="camel"):
    """Its subclasses' fields are named as Claude Code names them, in camel case."""


class CacheWrites(_Api):
    """This splits the tokens that were written to the cache by how long they last."""

    ephemeral_5m_input_tokens: Count = None
    ephemeral_1h_input_tokens: Count = None


class ServerTools(_Api):
    """This counts the uses of tools that the API runs and bills itself."""

    web_search_requests: Count = None


class Usage(_Api):
    """This holds the counts of a response, or of one of its passes."""

    input_tokens: Count = None
    cache_creation_input_tokens: Count = None
    cache_read_input_tokens: Count = None
    output_tokens: Count = None
    server_tool_use: ServerTools | None = None
    cache_creation: CacheWrites | None = None
    inference_geo: str | None = None
    iterations: "tuple[Usage, ...] | None" = None
    speed: str | None = None
    type: str = ""
    model: str | None = None


class Block(_Api):
    """A block is one part of a message: text, thinking, a tool call or a tool's result."""

    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = _NOTHING
    tool_use_id: str = ""
    content: Raw = _NOTHING
    is_error: bool | None = None
    thinking: str = ""


class MissReason(_Api):
    """This is the API's reason for not reading a prompt from the cache."""

    type: str = ""


class Diagnostics(_Api):
    """This holds what the API says about how it served a request."""

    cache_miss_reason: MissReason | None = None


class Message(_Api):
    """A message is what was sent to the model, or all or part of its response."""

    id: str = ""
    model: str = ""
    content: str | list[Block] | None = None
    stop_reason: str | None = None
    usage: Usage | None = None
    diagnostics: Diagnostics | None = None

    @property
    def blocks(self) -> list[Block]:
        if isinstance(self.content, str):
            return [Block(type="text", text=self.content)]
        return self.content or []


class Origin(_Own):
    """This says what gave rise to a notification."""

    turn_limit: Raw = _NOTHING


class Identity(_Own):
    """This names the model that an agent was told that it is."""

    model_id: str = ""


class Rows(_Own):
    """This is a run of one agent's rows."""

    agent_id: str = ""


class MadeFrom(_Own):
    """This lists the rows that a model call's prompt was made from."""

    runs: tuple[Rows, ...] = ()


class ModelCallRequest(_Own):
    """This is what was sent in a model call that is no turn."""

    model: str = ""
    made_from: MadeFrom | None = field(default=None, name="from")


class ModelCallResponse(_Own):
    """This is what came back from a model call that is no turn."""

    request_id: str = ""
    usage: Usage | None = None


class Attachment(_Own):
    """An attachment is something that Claude Code adds to a conversation. Its type decides which fields it has."""

    type: str = ""
    prompt: Raw = _NOTHING
    origin: Origin | None = None
    forwarded_intent: Raw = _NOTHING
    files: Raw = _NOTHING
    filename: str = ""
    message: Raw = _NOTHING
    identity: Identity | None = None
    added_types: tuple[str | None, ...] = ()
    removed_types: tuple[str | None, ...] = ()
    built_in_types: tuple[str | None, ...] = ()
    source: Raw = _NOTHING
    sent: ModelCallRequest | None = None
    came: ModelCallResponse | None = None
    command: Raw = _NOTHING  # A hook's.
    hook_event: Raw = _NOTHING


class Progress(_Own):
    """This relays one of a subagent's rows, in `message`."""

    type: str = ""
    agent_id: str = ""
    message: Raw = _NOTHING


class Row(_Own):
    """This has the fields that nearly all of a file's rows need. Each field here slows the decoding of every row."""

    is_sidechain: bool | None = None
    cwd: str = ""
    version: str = ""
    type: str = ""
    message: Message | None = None
    uuid: str = ""
    timestamp: Time = None
    tool_use_result: Raw = _NOTHING
    attachment: Attachment | None = None
    rendered: Raw = _NOTHING
    requested_model: str | None = None
    effort: str | int | None = None
    is_meta: bool | None = None
    is_api_error_message: bool | None = None
    is_compact_summary: bool | None = None
    tool_ends_turn: bool | None = None
    queue_transcript_only: bool | None = None
    origin: Origin | None = None
    data: Progress | None = None


class PreservedMessages(_Own):
    """This names each row that a compaction keeps."""

    uuids: tuple[str, ...] = ()


class PreservedSegment(_Own):
    """This names the first and the last row that a compaction keeps."""

    head_uuid: str = ""
    tail_uuid: str = ""


class Compaction(_Own):
    """This says what set off a compaction, and what it kept."""

    trigger: str = ""
    preserved_messages: PreservedMessages | None = None
    preserved_segment: PreservedSegment | None = None

    @property
    def kept_rows(self) -> tuple[str, ...]:
        """These uuids name the rows that stay beside the summary, or at least the first and the last of them."""
        if self.preserved_messages:
            return self.preserved_messages.uuids
        if self.preserved_segment:
            return self.preserved_segment.head_uuid, self.preserved_segment.tail_uuid
        return ()


class RareFields(_Own):
    """This has the fields that only a few rows are asked for."""

    type: str = ""
    uuid: str = ""
    cwd: str = ""
    timestamp: Time = None
    session_id: str | None = None
    parent_uuid: str | None = None
    agent_id: str = ""
    request_id: str | None = None
    api_block_index: int | None = None
    parent_call: str | None = field(default=None, name="parentToolUseID")
    forked_from: Raw = _NOTHING
    team_name: str = ""
    agent_name: str = ""
    subtype: str = ""
    compact_metadata: Compaction | None = None
    operation: str = ""
    content: Raw = _NOTHING
    custom_title: str | None = None
    ai_title: str | None = None
    agent_setting: str = ""
    credential: str | None = None
    total_cost: float | None = field(default=None, name="totalCostUSD")
    start_time: float | None = None


class Arguments(_Api):
    """This has the arguments of the calls that we look into."""

    file_path: str = ""
    notebook_path: str = ""
    description: str = ""
    prompt: str = ""
    subagent_type: str | None = None
    model: str | None = None
    resume: str | None = None
    skill: str = ""
    message: str = ""


class SpawnDetails(_Own):
    """This is the `toolUseResult` of a spawn."""

    status: str = ""
    agent_id: str = ""
    is_async: bool | None = None
    turn_limit: Raw = _NOTHING
    content: Raw = _NOTHING
    run_id: str = ""
    task_id: str = ""
    workflow_name: str = ""


class SidecarFile(_Own):
    """This is an agent's `.meta.json`."""

    agent_type: str = ""
    description: str = ""
    tool_use_id: str = ""
    parent_agent_id: str | None = None
    spawn_depth: int | None = None
    request_shape: str = ""
    model: str | None = None
    name: str = ""
    team_name: str = ""
    task_kind: str = ""
    custom_agent_type: str = ""
    workflow_phase: str | None = None


class Tool(_Api):
    """This is a tool's definition, as the model is given it."""

    name: str = ""
    description: str = ""
    input_schema: Raw = _NOTHING
    defer_loading: bool | None = None


class RequestShape(_Api):
    """This is what a prompt starts with."""

    system: str | tuple[Block, ...] = ()
    tools: tuple[Tool, ...] = ()

    @property
    def system_texts(self) -> list[str]:
        if isinstance(self.system, str):
            return [self.system]
        return [block.text for block in self.system]


class ShapeRow(_Own):
    """This is a row of the type `api-request-shape`."""

    shape: RequestShape | None = None


ROW = Decoder(Row)
RARE_FIELDS = Decoder(RareFields)
SIDECAR = Decoder(SidecarFile)
ARGUMENTS = Decoder(Arguments)
DETAILS = Decoder(SpawnDetails)
SHAPE = Decoder(ShapeRow)
ANYTHING: Decoder[object] = Decoder()

_RAW_TIME = re.compile(rb'"timestamp": ?"([^"]+)"')
_YEAR_3000 = 32_503_680_000


def times_in(rows: bytes, start: int) -> list[float]:
    """Return the times in raw rows from `start` on, those of any objects inside included. Raises ValueError."""
    return [datetime.fromisoformat(text.decode()).timestamp() for text in _RAW_TIME.findall(rows, start)]


def may_have_a_time(rows: bytes) -> bool:
    """Say whether raw rows name a time at all, in any spacing."""
    return b'"timestamp"' in rows


def seconds_of(time: Time) -> float:
    """Return the seconds since 1970, or 0 for no time or one that cannot be right."""
    if time is None:
        return 0.0
    seconds = time.timestamp()
    return seconds if 0 < seconds < _YEAR_3000 else 0.0
