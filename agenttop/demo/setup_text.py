"""This is filler for what Claude Code sets before a conversation, at the sizes that real sessions have."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

_PROSE = 'Read a file first, and keep each change small.\n- Say "done" only when `make test` passes — not before.\n'


def filler(characters: int) -> str:
    return (_PROSE * (characters // len(_PROSE) + 1))[:characters]


def tools_named(names: Iterable[str]) -> list[Json]:
    options = {f"option_{number}": {"description": filler(150), "type": "string"} for number in range(6)}
    schema = {"type": "object", "properties": options, "required": ["option_0"], "additionalProperties": False}
    return [{"name": name, "description": filler(1500), "input_schema": schema} for name in names]


def instructions(folder: str, text: str) -> Json:
    return {"type": "instructions", "files": [{"path": f"{folder}/CLAUDE.md", "type": "Project", "content": text}]}


def skill_listing() -> Json:
    skills = [f"skill-{number}" for number in range(13)]
    return {"type": "skill_listing", "content": filler(6400), "skillCount": 13, "isInitial": True, "names": skills}
