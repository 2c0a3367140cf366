"""The text that a `Ref` points at, from the bytes of its row."""

from __future__ import annotations

from msgspec import Raw

from agenttop.claude.transcripts import framing
from agenttop.claude.transcripts.notices import notices_in
from agenttop.claude.transcripts.records import digest_of
from agenttop.claude.transcripts.repair import decoded
from agenttop.claude.transcripts.schema import (
    ANYTHING,
    ARGUMENTS,
    DETAILS,
    PARTICULARS,
    ROW,
    SHAPE,
    SIDECAR,
    Block,
    RareFields,
    Row,
)
from agenttop.claude.values import as_dict, as_list, as_str
from agenttop.model.profile import Preamble
from agenttop.model.text import Excerpt, Ref

SUMMARY_CHARS, ERROR_CHARS = 120, 400


def text_in(content: Raw) -> str:
    """The text of a content field, which is a string or a list of blocks."""
    value = decoded(content, ANYTHING)
    if type(value) is str:
        return value
    blocks = map(as_dict, as_list(value))
    return "\n".join([as_str(block.get("text")) or f"[{as_str(block.get('type'))}]" for block in blocks])


def body_of(line: bytes, ref: Ref) -> str | None:
    """None if the row is not the one that was there."""
    if ref.path.endswith(".json"):
        if (sidecar := decoded(line, SIDECAR)) is None:
            return None
        return (sidecar.workflow_phase or "") if ref.part == "phase" else sidecar.description
    found = _block_at(line, ref)
    return found and _body(*found, ref)


def preamble_of(line: bytes) -> Preamble | None:
    """A tool whose loading is deferred is not in the prompt."""
    if (row := decoded(line, SHAPE)) is None or (shape := row.shape) is None:
        return None
    system = shape.system if isinstance(shape.system, str) else "".join([block.text for block in shape.system])
    loaded = (tool for tool in shape.tools if not tool.defer_loading)
    return Preamble(
        tools=tuple([(tool.name, len(tool.name) + len(tool.description) + len(tool.input_schema)) for tool in loaded]),
        system=len(system),
        system_digest=digest_of(system.encode()),
    )


def excerpt_of(line: bytes, ref: Ref) -> Excerpt:
    """What stands for the text where there is room for one line."""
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
        case "halt":
            return Excerpt(text and f"{framing.BY_A_HOOK}: {_cut(text, ERROR_CHARS)}")
        case "notices":
            said = (n.summary or (f"Report: {n.result}" if n.word == "reported" else "") for n in notices_in(text))
            return _cut("; ".join(filter(None, said)) or framing.tag(text, "summary") or "A teammate is idle")
    return _cut(text)


def _cut(text: str, limit: int = SUMMARY_CHARS) -> Excerpt:
    line = text.lstrip()[: 2 * limit].strip().replace("\n", " ")
    return Excerpt(line if len(line) <= limit else line[: limit - 1] + "…")


def _block_at(line: bytes, ref: Ref) -> tuple[Row, Block] | None:
    row = decoded(line, ROW)
    if row and row.data:
        row = decoded(row.data.message, ROW)
    if row is None:
        return None
    if row.message:
        blocks = row.message.blocks
        return (row, blocks[ref.block]) if ref.block < len(blocks) else None
    if row.attachment:
        said = row.attachment.message if ref.part == "halt" else row.attachment.prompt
        return row, Block(content=said or row.rendered)
    fields = decoded(line, PARTICULARS) or RareFields()
    return row, Block(text=fields.custom_title or fields.ai_title or "", content=fields.content)


def _body(row: Row, block: Block, ref: Ref) -> str:
    part = ref.part
    if part in ("prompt", "label", "caption", "sent") and (known := decoded(block.input, ARGUMENTS)):
        if part != "sent":
            return known.prompt if part == "prompt" else known.description or known.skill
        if known.message:
            return known.message
    if part in ("input", "json", "sent"):
        arguments = as_dict(decoded(block.input, ANYTHING))
        if part == "input":
            return "\n".join(_argument(name, value) for name, value in arguments.items())
        return as_str(arguments.get("content")) or _as_json(arguments, 2) if part == "sent" else _as_json(arguments)
    if part in ("whole", "workflow"):
        details = decoded(row.tool_use_result, DETAILS)
        return "" if details is None else text_in(details.content) if part == "whole" else details.workflow_name
    if part == "record":
        return _record(row)
    text = block.text or block.thinking or text_in(block.content)
    if part == "bare":
        return framing.bare_error(text) if block.is_error else _without_reminders(text)
    if part == "answer":
        return _answer(row, text)
    if part == "reports":
        return "\n\n".join([said for each in notices_in(text) for said in (each.summary, each.result) if said]) or text
    if part in ("notice", "notice-summary"):
        notices = notices_in(text)[ref.item : ref.item + 1]
        return "".join(notice.result if part == "notice" else notice.summary for notice in notices)
    return (
        framing.bare_message(text) if part == "message" else framing.bare_result(text) if part == "hand-back" else text
    )


def _subject(row: Row, call: Block) -> str:
    from agenttop.claude.calls import subject_of  # Most commands never show a call.

    return subject_of(call.name, as_dict(decoded(call.input, ANYTHING)), row.cwd)


def _record(row: Row) -> str:
    """A row with several results does not say whose its record is."""
    if row.message and sum([block.type == "tool_result" for block in row.message.blocks]) > 1:
        return ""
    return bytes(row.tool_use_result).decode(errors="replace")


def _without_reminders(output: str) -> str:
    while output.rstrip().endswith("</system-reminder>") and (start := output.rfind(f"\n{framing.REMINDER}")) >= 0:
        output = output[:start].rstrip("\n")
    return output


def _answer(row: Row, output: str) -> str:
    if output.lstrip().startswith(framing.PERSISTED) and (details := decoded(row.tool_use_result, DETAILS)):
        output = text_in(details.content) or output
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
