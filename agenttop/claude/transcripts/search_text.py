"""This module finds the texts that are searched and not shown, and who a message is from or to."""

from __future__ import annotations

import re

from msgspec.structs import replace

from agenttop.claude.transcripts.notices import notices_in
from agenttop.claude.transcripts.repair import decoded
from agenttop.claude.transcripts.schema import ANYTHING
from agenttop.claude.transcripts.texts import body_of, shape_of
from agenttop.claude.values import as_dict
from agenttop.model.text import Ref

SEARCHED = ("arguments", "attached", "system", "preamble")
_APART = "\n…\n"  # No phrase runs from one value into the next.
_ENVELOPE = r'(?s)<(?:teammate-message teammate_id|agent-message from)="([^"]*)"[^>]*>(.*?)(?:</\w+-message>|\Z)'
_ADDRESS = r"(?m)^(?:to|recipient|resume): (\S+)$"


def searched_text(line: bytes, ref: Ref) -> str | None:
    """Return the text for a `Ref` whose part is one of `SEARCHED`, or None if the row is no longer there."""
    if ref.part in ("system", "preamble"):
        return _preamble_text(line, with_tools=ref.part == "preamble")
    if ref.part == "arguments":
        arguments = body_of(line, replace(ref, part="json"))
        if not arguments:
            return arguments
        return _strings(decoded(arguments.encode(errors="replace"), ANYTHING))
    row = as_dict(decoded(line, ANYTHING))
    if not row:
        return None
    attachment = as_dict(row.get("attachment")) | {"type": None}  # The kind's name is no part of its text.
    return _strings([attachment, row.get("rendered")])


def _preamble_text(line: bytes, with_tools: bool) -> str | None:
    shape = shape_of(line)
    if shape is None:
        return None
    texts = shape.system_texts
    if with_tools:
        texts += [f"{tool.name}: {tool.description}" for tool in shape.tools]
    return "\n".join(texts)


def reports_in(text: str) -> list[tuple[str, str]]:
    """Return what Claude Code relays in this text: each sender's id or name, with its words."""
    reports = []
    for notice in notices_in(text):
        if notice.result:
            reports += [(task, notice.result) for task in notice.tasks]
    return reports or re.findall(_ENVELOPE, text)


def addressee(arguments: str) -> str:
    """Return whom a call sends a message to, given its input as text."""
    match = re.search(_ADDRESS, arguments)
    return match[1] if match else ""


def _strings(document: object) -> str:
    """Join every string and number in a JSON document. It may be nested too deeply for recursion."""
    found = []
    stack = [document]
    while stack:
        value = stack.pop()
        if isinstance(value, dict):
            stack += reversed(value.values())
        elif isinstance(value, list):
            stack += reversed(value)
        elif type(value) in (str, int, float):
            found.append(str(value))
    return _APART.join(found)
