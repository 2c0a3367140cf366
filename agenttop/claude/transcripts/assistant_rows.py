"""This module turns an assistant row into entries for what an agent wrote, and bills the response."""

from __future__ import annotations

from zlib import crc32

from msgspec.json import encode
from msgspec.structs import replace

from agenttop.claude.tools import ACTIONS, AGENT_TOOLS, POLL_TOOLS, SHELL_TOOLS, SPAWN_TOOLS
from agenttop.claude.transcripts import framing
from agenttop.claude.transcripts.billing import SYNTHETIC, bill, gateway_key
from agenttop.claude.transcripts.early_results import take_early_result
from agenttop.claude.transcripts.records import NAME_CHARS, Spawn, Stream, digest_of
from agenttop.claude.transcripts.repair import Bytes, decoded
from agenttop.claude.transcripts.schema import ARGUMENTS, RARE_FIELDS, Arguments, Block, Message, RareFields, Row
from agenttop.model.entry import Entry
from agenttop.model.order_words import NOTICE
from agenttop.model.paths import absolute
from agenttop.model.pause_words import TOO_LONG_NOTICE
from agenttop.model.text import Ref
from agenttop.model.types import DEFAULT_TYPE

_NO_ARGUMENTS = Arguments()
_NO_MESSAGE = Message()
_EMPTY_BLOCKS = [Block()]  # A row with no content still gets an entry, which carries its stop reason.
_PLUGINS_RESPONSE = "msg_hook_"  # The id of a response that a plugin made up begins so.
_LAST_WORDS = (NOTICE, TOO_LONG_NOTICE)
_MAX_PATH_CHARS = 4096
_COPIED_FROM_CHARS = 40  # A description as long as this that starts its prompt was cut from it.


def rare_fields(line: Bytes) -> RareFields:
    """Decode a line again, for the fields that `Row` leaves out."""
    return decoded(line, RARE_FIELDS) or RareFields()


def take_assistant_row(
    stream: Stream, row: Row, line: Bytes, at: float, offset: int, length: int, repeated: bool
) -> None:
    """Bill a row and add its entries. Of a `repeated` row, only the counts and the stop reason can be news."""
    message = row.message or _NO_MESSAGE
    if stream.replaying:
        return
    if row.is_api_error_message:
        if not repeated:
            stream.entries.append(_error_entry(message, at, offset, length))
        return
    if message.id.startswith(_PLUGINS_RESPONSE) and any(block.text in _LAST_WORDS for block in message.blocks):
        if not repeated:  # Our plugin ended the agent with these words, in place of a request.
            stream.entries.append(Entry(kind="halt", at=at, offset=offset, length=length, note=framing.BY_A_HOOK))
        return
    if message.model == SYNTHETIC:
        return
    key = message.id
    echo = 0
    if not key.startswith("msg_"):  # A gateway made this id, so only the content can identify a copy.
        if repeated:
            return
        key = gateway_key(stream, message, rare_fields(line), offset)
        echo = digest_of(encode((message.id, message.content)))
    ends_response = _bill_row(stream, row, message, key, at, echo)
    if not repeated:
        _add_blocks(stream, message.blocks or _EMPTY_BLOCKS, message.stop_reason or "", row.cwd, at, offset, length)
    elif ends_response:
        _add_blocks(stream, _EMPTY_BLOCKS, message.stop_reason or "", row.cwd, at, offset, length)


def _error_entry(message: Message, at: float, offset: int, length: int) -> Entry:
    text = "\n".join(block.text for block in message.blocks)
    note = framing.api_error_in_our_words(text)
    return Entry(kind="error", at=at, offset=offset, length=length, size=len(text), note=note)


def _bill_row(stream: Stream, row: Row, message: Message, key: str, at: float, echo: int) -> bool:
    """Bill a row unless it only repeats the last one's usage, and say whether it is the first to end its response."""
    if row.requested_model:
        stream.facts.model = row.requested_model
    was_open = key not in stream.requests or stream.requests[key].lower_bound
    ends_response = was_open and bool(message.stop_reason)
    if ends_response or key != stream.billed or message.usage != stream.usage:
        effort = str(row.effort or "")[:NAME_CHARS]
        bill(stream, key, message, at, echo, effort=effort)
        stream.billed = key
        stream.usage = message.usage
        if effort:
            stream.facts.effort = effort
    return ends_response


def _add_blocks(
    stream: Stream, blocks: list[Block], stop_reason: str, cwd: str, at: float, offset: int, length: int
) -> None:
    for index, block in enumerate(blocks):
        if block.type == "tool_use":
            entry = _take_call(stream, block, cwd, at, offset, length, index, stop_reason)
        else:
            text = block.text or block.thinking
            entry = Entry(
                kind="text" if block.type == "text" else "thinking",
                at=at,
                offset=offset,
                length=length,
                size=0 if text.isspace() else len(text),
                block=index,
                note=stop_reason,
                request=stream.billed,
            )
        stream.entries.append(entry)


def _take_call(
    stream: Stream, block: Block, cwd: str, at: float, offset: int, length: int, index: int, stop_reason: str
) -> Entry:
    """Return the entry for a tool call, and note the call if its result must be looked into."""
    tool = block.name or "?"
    size = len(block.input)
    path = ""
    action = ACTIONS.get(tool)
    if action:
        arguments = decoded(block.input, ARGUMENTS) or _NO_ARGUMENTS
        named_file = arguments.file_path or arguments.notebook_path
        if action == "answer":
            size = len(arguments.message)
        elif named_file:
            path = absolute(cwd, named_file[:_MAX_PATH_CHARS])
        else:
            action = ""
    entry = Entry(
        kind="call",
        at=at,
        offset=offset,
        length=length,
        size=size,
        block=index,
        call=block.id,
        note=stop_reason,
        request=stream.billed,
        name=tool,
        digest=digest_of(block.input, crc32(tool.encode())),
        action=action or "",
        path=path,
    )
    if tool in SHELL_TOOLS:
        stream.open_shells.add(block.id)
    elif tool in SPAWN_TOOLS or tool in POLL_TOOLS:
        _await_result(stream, entry, block)
    return entry


def _await_result(stream: Stream, call: Entry, block: Block) -> None:
    """Note a spawn or a poll, whose result will say how an agent stands."""
    stream.awaited[block.id] = call.name
    if call.name in SPAWN_TOOLS:
        arguments = decoded(block.input, ARGUMENTS) or _NO_ARGUMENTS
        stream.spawns[block.id] = _spawn(stream.path, call, arguments)
    take_early_result(stream, block.id)


def _spawn(path: str, call: Entry, arguments: Arguments) -> Spawn:
    prompt = arguments.prompt.strip()
    label = (arguments.description or arguments.skill).strip()
    is_copied = label == prompt or (len(label) >= _COPIED_FROM_CHARS and prompt.startswith(label))
    label_ref = Ref(
        path=path, offset=call.offset, length=call.length, block=call.block, part="caption" if is_copied else "label"
    )
    prompt_ref = None
    prompt_digest = None
    if prompt:
        prompt_ref = replace(label_ref, part="prompt", size=len(prompt))
        prompt_digest = digest_of(prompt.encode())
    agent_type = None
    if call.name in AGENT_TOOLS:
        agent_type = (arguments.subagent_type or DEFAULT_TYPE)[:NAME_CHARS].strip()
    return Spawn(
        at=call.at,
        place=(call.offset, call.block),
        id=call.call,
        tool=call.name,
        type=agent_type,
        label=label_ref if label else None,
        prompt=prompt_ref,
        prompt_digest=prompt_digest,
        model=arguments.model[:NAME_CHARS] if arguments.model else None,
        resumes=(arguments.resume or "")[:NAME_CHARS],
    )
