"""An assistant row into entries: what an agent wrote, and what that was billed."""

from __future__ import annotations

from zlib import crc32

from msgspec.json import encode

from agenttop.claude.tools import ACTIONS, AGENT_TOOLS, POLL_TOOLS, SHELL_TOOLS, SPAWN_TOOLS
from agenttop.claude.transcripts import framing
from agenttop.claude.transcripts.billing import SYNTHETIC, bill, gateway_key
from agenttop.claude.transcripts.early_results import take_early_result
from agenttop.claude.transcripts.records import NAME_CHARS, Spawn, Stream, digest_of
from agenttop.claude.transcripts.repair import Bytes, decoded
from agenttop.claude.transcripts.schema import ARGUMENTS, PARTICULARS, Arguments, Block, Message, RareFields, Row
from agenttop.model.entry import Entry
from agenttop.model.paths import absolute
from agenttop.model.text import Ref
from agenttop.model.types import DEFAULT_TYPE

_NO_ARGUMENTS, _NO_MESSAGE, _NO_BLOCKS = Arguments(), Message(), [Block()]
_MAX_PATH_CHARS = 4096
_COPIED_FROM_CHARS = 40  # A description as long as this that starts its prompt was cut from it.


def particulars(line: Bytes) -> RareFields:
    return decoded(line, PARTICULARS) or RareFields()


def assistant(stream: Stream, row: Row, line: Bytes, at: float, offset: int, length: int, repeated: bool) -> None:
    """Of a row that was appended again, only the counts and the stop reason can be news."""
    message = row.message or _NO_MESSAGE
    if stream.replaying:
        return
    if row.is_api_error_message:
        if not repeated:
            text = "\n".join(block.text for block in message.blocks)
            note = framing.api_error_in_our_words(text)
            stream.entries.append(Entry(kind="error", at=at, offset=offset, length=length, size=len(text), note=note))
        return
    key, stop, echo = message.id, message.stop_reason or "", 0
    if message.model == SYNTHETIC:
        return
    if not key.startswith("msg_"):
        if repeated:
            return
        key, echo = gateway_key(stream, message, particulars(line), offset), digest_of(encode((key, message.content)))
    if row.requested_model:
        stream.facts.model = row.requested_model
    was_open = key not in stream.requests or stream.requests[key].lower_bound
    if key != stream.billed or message.usage != stream.usage or (stop and was_open):
        effort = str(row.effort or "")[:NAME_CHARS]
        bill(stream, key, message, at, echo, effort=effort)
        stream.billed, stream.usage = key, message.usage
        if effort:
            stream.facts.effort = effort
    if repeated and not (stop and was_open):
        return
    blocks = message.content
    if repeated or type(blocks) is not list or not blocks:
        blocks = (not repeated and message.blocks) or _NO_BLOCKS
    for index, block in enumerate(blocks):
        if block.type == "tool_use":
            stream.entries.append(_call(stream, block, row.cwd, at, offset, length, index, stop))
            continue
        text = block.text or block.thinking
        entry = Entry(
            kind="text" if block.type == "text" else "thinking",
            at=at,
            offset=offset,
            length=length,
            size=0 if text.isspace() else len(text),
            block=index,
            note=stop,
            request=stream.billed,
        )
        stream.entries.append(entry)


def _call(stream: Stream, block: Block, cwd: str, at: float, offset: int, length: int, index: int, stop: str) -> Entry:
    tool, size, path = block.name or "?", len(block.input), ""
    if action := ACTIONS.get(tool):
        arguments = decoded(block.input, ARGUMENTS) or _NO_ARGUMENTS
        if action == "answer":
            size = len(arguments.message)
        elif not (path := (arguments.file_path or arguments.notebook_path)[:_MAX_PATH_CHARS]):
            action = ""
        else:
            path = absolute(cwd, path)
    entry = Entry(
        kind="call",
        at=at,
        offset=offset,
        length=length,
        size=size,
        block=index,
        call=block.id,
        note=stop,
        request=stream.billed,
        name=tool,
        digest=digest_of(block.input, crc32(tool.encode())),
        action=action or "",
        path=path,
    )
    if tool in SHELL_TOOLS:
        stream.open_shells.add(block.id)
    elif tool in SPAWN_TOOLS or tool in POLL_TOOLS:
        stream.awaited[block.id] = tool
        if tool in SPAWN_TOOLS:
            stream.spawns[block.id] = _spawn(stream.path, entry, decoded(block.input, ARGUMENTS) or _NO_ARGUMENTS)
        take_early_result(stream, block.id)
    return entry


def _spawn(path: str, call: Entry, arguments: Arguments) -> Spawn:
    prompt, label = arguments.prompt.strip(), (arguments.description or arguments.skill).strip()
    is_copied = label == prompt or (len(label) >= _COPIED_FROM_CHARS and prompt.startswith(label))
    where = {"offset": call.offset, "length": call.length, "block": call.block}
    return Spawn(
        at=call.at,
        place=(call.offset, call.block),
        id=call.call,
        tool=call.name,
        type=(arguments.subagent_type or DEFAULT_TYPE)[:NAME_CHARS].strip() if call.name in AGENT_TOOLS else None,
        label=Ref(path=path, part="caption" if is_copied else "label", **where) if label else None,
        prompt=Ref(path=path, part="prompt", size=len(prompt), **where) if prompt else None,
        prompt_digest=digest_of(prompt.encode()) if prompt else None,
        model=arguments.model[:NAME_CHARS] if arguments.model else None,
        resumes=(arguments.resume or "")[:NAME_CHARS],
    )
