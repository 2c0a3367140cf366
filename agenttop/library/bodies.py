"""Reads back the text that a `Ref` points at."""

from __future__ import annotations

import json

from agenttop.claude.tail import record_at
from agenttop.claude.transcripts import framing
from agenttop.claude.transcripts.notices import notices_in
from agenttop.claude.transcripts.rows import blocks_of
from agenttop.claude.values import Json, as_dict, as_str
from agenttop.model.agent import Ref

GONE = "(This text is no longer on disk.)"


def read_body(ref: Ref) -> str:
    block = _block_at(ref)
    if block is None:
        return GONE
    arguments = as_dict(block.get("input"))
    text = as_str(block.get("text")) or as_str(block.get("thinking")) or framing.text_of(block.get("content"))
    match ref.part:
        case "message":
            return framing.bare_message(text)
        case "hand-back":
            return framing.bare_result(text)
        case "notice":
            return "".join(notice.result for notice in notices_in(text)[ref.item : ref.item + 1])
        case "prompt":
            return as_str(arguments.get("prompt"))
        case "sent":
            return as_str(arguments.get("message")) or as_str(arguments.get("content")) or _as_json(arguments, 2)
        case "json":
            return _as_json(arguments, None)
        case "input":
            return "\n".join(_argument(name, value) for name, value in arguments.items())
        case _:
            return text


def _block_at(ref: Ref) -> Json | None:
    row = record_at(ref.path, ref.offset) or {}
    if ref.part == "whole":
        return as_dict(row.get("toolUseResult"))
    match row.get("type"):
        case "progress":
            row = as_dict(as_dict(row.get("data")).get("message"))
        case "custom-title" | "ai-title":
            return {"text": row.get("customTitle") or row.get("aiTitle")}
        case "queue-operation":
            return row
        case "attachment":
            return {"content": as_dict(row.get("attachment")).get("prompt")}
    blocks = blocks_of(row)
    return as_dict(blocks[ref.block]) if ref.block < len(blocks) else None


def _argument(name: str, value: object) -> str:
    text = value if isinstance(value, str) else _as_json(value, None)
    return f"{name}:\n{text}" if "\n" in text else f"{name}: {text}"


def _as_json(value: object, indent: int | None) -> str:
    try:
        return json.dumps(value, indent=indent, ensure_ascii=False)
    except RecursionError:
        return "(Nested too deeply to show.)"
