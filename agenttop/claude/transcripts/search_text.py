"""Texts that are searched and not shown, and who a message or a notification says that it is from."""

from __future__ import annotations

import re

from msgspec.structs import replace

from agenttop.claude.transcripts.notices import notices_in
from agenttop.claude.transcripts.repair import decoded
from agenttop.claude.transcripts.schema import ANYTHING, SHAPE
from agenttop.claude.transcripts.texts import body_of
from agenttop.claude.values import as_dict
from agenttop.model.text import Ref

SEARCHED = ("arguments", "attached", "system", "preamble")
_APART = "\n…\n"  # No phrase runs from one value into the next.
_ENVELOPE = r'(?s)<(?:teammate-message teammate_id|agent-message from)="([^"]*)"[^>]*>(.*?)(?:</\w+-message>|\Z)'
_ADDRESS = r"(?m)^(?:to|recipient|resume): (\S+)$"


def searched_text(line: bytes, ref: Ref) -> str | None:
    if ref.part in ("system", "preamble"):
        if (recorded := decoded(line, SHAPE)) is None or (shape := recorded.shape) is None:
            return None
        system = [shape.system] if isinstance(shape.system, str) else [block.text for block in shape.system]
        tools = shape.tools if ref.part == "preamble" else ()
        return "\n".join([*system, *(f"{tool.name}: {tool.description}" for tool in tools)])
    if ref.part == "arguments":
        arguments = body_of(line, replace(ref, part="json"))
        return arguments and _strings(decoded(arguments.encode(errors="replace"), ANYTHING))
    row = as_dict(decoded(line, ANYTHING))
    return _strings([as_dict(row.get("attachment")) | {"type": None}, row.get("rendered")]) if row else None


def reports_in(text: str) -> list[tuple[str, str]]:
    """What Claude Code relays in this text: each sender's id or name, with its words."""
    notices = [(task, each.result) for each in notices_in(text) if each.result for task in each.tasks]
    return notices or re.findall(_ENVELOPE, text)


def addressee(arguments: str) -> str:
    """Of a call that sends a message, given its input as text."""
    return match[1] if (match := re.search(_ADDRESS, arguments)) else ""


def _strings(value: object) -> str:
    found, stack = [], [value]
    while stack:
        if isinstance(value := stack.pop(), dict | list):
            stack += reversed(value.values() if isinstance(value, dict) else value)
        elif type(value) in (str, int, float):
            found.append(str(value))
    return _APART.join(found)
