"""This module finds the text that a `Ref` points at, in the bytes of its row."""

from __future__ import annotations

from typing import Any

from msgspec import Raw

from agenttop.claude.transcripts import framing
from agenttop.claude.transcripts.notices import notices_in
from agenttop.claude.transcripts.records import digest_of
from agenttop.claude.transcripts.repair import decoded
from agenttop.claude.transcripts.schema import (
    ANYTHING,
    ARGUMENTS,
    DETAILS,
    RARE_FIELDS,
    ROW,
    SHAPE,
    SIDECAR,
    Block,
    RareFields,
    RequestShape,
    Row,
    SpawnDetails,
)
from agenttop.claude.values import as_dict, as_list, as_str
from agenttop.model.profile import Preamble
from agenttop.model.text import Excerpt, Ref

SUMMARY_CHARS = 120
ERROR_CHARS = 400


def text_in(content: Raw) -> str:
    """Return the text of a content field, which is a string or a list of blocks."""
    value = decoded(content, ANYTHING)
    if type(value) is str:
        return value
    blocks = map(as_dict, as_list(value))
    return "\n".join([as_str(block.get("text")) or f"[{as_str(block.get('type'))}]" for block in blocks])


def body_of(line: bytes, ref: Ref) -> str | None:
    """Return the whole text, or None if the row is not the one that was there."""
    if ref.path.endswith(".json"):
        return _sidecar_text(line, ref)
    found = _block_at(line, ref)
    if found is None:
        return None
    row, block = found
    return _body(row, block, ref)


def _sidecar_text(data: bytes, ref: Ref) -> str | None:
    sidecar = decoded(data, SIDECAR)
    if sidecar is None:
        return None
    if ref.part == "phase":
        return sidecar.workflow_phase or ""
    return sidecar.description


def command_of(line: bytes, ref: Ref) -> str:
    """Return the command of a shell call. It is empty if it cannot be read."""
    found = _block_at(line, ref)
    if found is None:
        return ""
    _, call = found
    return as_str(_arguments(call).get("command"))


def shape_of(line: bytes) -> RequestShape | None:
    """Return the system prompt and the tools that an `api-request-shape` row records."""
    row = decoded(line, SHAPE)
    return row.shape if row else None


def preamble_of(line: bytes) -> Preamble | None:
    """Measure what a prompt starts with. A tool whose loading is deferred is not in the prompt."""
    shape = shape_of(line)
    if shape is None:
        return None
    system = "".join(shape.system_texts)
    tools = []
    for tool in shape.tools:
        if not tool.defer_loading:
            size = len(tool.name) + len(tool.description) + len(tool.input_schema)
            tools.append((tool.name, size))
    return Preamble(tools=tuple(tools), system=len(system), system_digest=digest_of(system.encode()))


def excerpt_of(line: bytes, ref: Ref) -> Excerpt:
    """Return what stands for the text where there is room for one line."""
    if ref.part == "input":
        found = _block_at(line, ref)
        return _cut(_subject(*found) if found else "")
    text = body_of(line, ref) or ""
    match ref.part:
        case "message":
            return _cut(framing.headline(text))
        case "output":
            return _cut(framing.bare_error(text), ERROR_CHARS)
        case "error" | "notice-summary":
            return _cut(text, ERROR_CHARS)
        case "halt" if text:
            return Excerpt(f"{framing.BY_A_HOOK}: {_cut(text, ERROR_CHARS)}")
        case "notices":
            return _cut(_notices_headline(text))
    return _cut(text)


def _notices_headline(text: str) -> str:
    headlines = []
    for notice in notices_in(text):
        if notice.summary:
            headlines.append(notice.summary)
        elif notice.word == "reported":
            headlines.append(f"Report: {notice.result}")
    return "; ".join(headlines) or framing.tag(text, "summary") or "A teammate is idle"


def _cut(text: str, limit: int = SUMMARY_CHARS) -> Excerpt:
    line = text.lstrip()[: 2 * limit].strip().replace("\n", " ")
    if len(line) > limit:
        line = line[: limit - 1] + "…"
    return Excerpt(line)


def _block_at(line: bytes, ref: Ref) -> tuple[Row, Block] | None:
    """Return a row and the block that `ref` names. A row with no message gets a block made of its text."""
    row = decoded(line, ROW)
    if row and row.data:
        row = decoded(row.data.message, ROW)
    if row is None:
        return None
    if row.message:
        blocks = row.message.blocks
        return (row, blocks[ref.block]) if ref.block < len(blocks) else None
    if row.attachment:
        content = row.attachment.message if ref.part == "halt" else row.attachment.prompt
        return row, Block(content=content or row.rendered)
    fields = decoded(line, RARE_FIELDS) or RareFields()
    return row, Block(text=fields.custom_title or fields.ai_title or "", content=fields.content)


def _body(row: Row, block: Block, ref: Ref) -> str:
    if ref.part in ("prompt", "label", "caption"):
        arguments = decoded(block.input, ARGUMENTS)
        if arguments and ref.part == "prompt":
            return arguments.prompt
        if arguments:
            return arguments.description or arguments.skill
    match ref.part:
        case "sent":
            return _sent_message(block)
        case "input":
            return "\n".join(_argument(name, value) for name, value in _arguments(block).items())
        case "json":
            return _as_json(_arguments(block))
        case "whole":
            return text_in(_spawn_details(row).content)
        case "workflow":
            return _spawn_details(row).workflow_name
        case "record":
            return _record(row)
    return _unwrapped_text(row, block, ref)


def _unwrapped_text(row: Row, block: Block, ref: Ref) -> str:
    """Return a block's text, without as much of Claude Code's framing as `ref` asks."""
    text = block.text or block.thinking or text_in(block.content)
    match ref.part:
        case "bare" if block.is_error:
            return framing.bare_error(text)
        case "bare":
            return _without_reminders(text)
        case "answer":
            return _answer(row, text)
        case "reports":
            return _reports(text)
        case "notice" | "notice-summary":
            return _notice_text(text, ref)
        case "message":
            return framing.bare_message(text)
        case "hand-back":
            return framing.bare_result(text)
    return text


def _arguments(call: Block) -> dict[str, Any]:
    return as_dict(decoded(call.input, ANYTHING))


def _spawn_details(row: Row) -> SpawnDetails:
    return decoded(row.tool_use_result, DETAILS) or SpawnDetails()


def _sent_message(call: Block) -> str:
    """Return the answer that an agent gave through a call: its message, its content, or else all its arguments."""
    known = decoded(call.input, ARGUMENTS)
    if known and known.message:
        return known.message
    arguments = _arguments(call)
    return as_str(arguments.get("content")) or _as_json(arguments, indent=2)


def _reports(text: str) -> str:
    paragraphs = []
    for notice in notices_in(text):
        paragraphs += [notice.summary, notice.result]
    return "\n\n".join(filter(None, paragraphs)) or text


def _notice_text(text: str, ref: Ref) -> str:
    notices = notices_in(text)
    if ref.item >= len(notices):
        return ""
    notice = notices[ref.item]
    return notice.result if ref.part == "notice" else notice.summary


def _subject(row: Row, call: Block) -> str:
    from agenttop.claude.calls import subject_of  # Most commands never show a call.

    return subject_of(call.name, _arguments(call), row.cwd)


def _record(row: Row) -> str:
    """Return Claude Code's own record of a result. A row with several results does not say whose its record is."""
    if row.message and sum([block.type == "tool_result" for block in row.message.blocks]) > 1:
        return ""
    return bytes(row.tool_use_result).decode(errors="replace")


def _without_reminders(output: str) -> str:
    while output.rstrip().endswith("</system-reminder>"):
        start = output.rfind(f"\n{framing.REMINDER}")
        if start < 0:
            break
        output = output[:start].rstrip("\n")
    return output


def _answer(row: Row, output: str) -> str:
    if output.lstrip().startswith(framing.PERSISTED):
        output = text_in(_spawn_details(row).content) or output
    if framing.is_receipt(output):
        return "It was started in the background."
    return framing.bare_result(output) or "This result holds no report."


def _argument(name: str, value: object) -> str:
    text = value if isinstance(value, str) else _as_json(value)
    return f"{name}:\n{text}" if "\n" in text else f"{name}: {text}"


def _as_json(value: object, indent: int | None = None) -> str:
    import json

    try:
        return json.dumps(value, indent=indent, ensure_ascii=False)
    except RecursionError:
        return "(Nested too deeply to show.)"
