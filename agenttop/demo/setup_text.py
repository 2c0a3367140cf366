"""Filler for what Claude Code sets before a conversation, at the sizes that real sessions have."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

_PROSE = 'Read a file first, and keep each change small.\n- Say "done" only when `make test` passes — not before.\n'
_TOOLS = ("Read", "Bash", "Edit", "Write", "Grep", "Glob", "Agent", "Skill", "WebFetch", "ToolSearch")


def filler(characters: int) -> str:
    return (_PROSE * (characters // len(_PROSE) + 1))[:characters]


def tools(count: int) -> list[Json]:
    return tools_named(_TOOLS[:count])


def tools_named(names: Iterable[str]) -> list[Json]:
    options = {f"option_{number}": {"description": filler(150), "type": "string"} for number in range(6)}
    schema = {"type": "object", "properties": options, "required": ["option_0"], "additionalProperties": False}
    return [{"name": name, "description": filler(1500), "input_schema": schema} for name in names]


def instructions(folder: str, text: str) -> Json:
    return {"type": "instructions", "files": [{"path": f"{folder}/CLAUDE.md", "type": "Project", "content": text}]}


def skill_listing() -> Json:
    skills = [f"skill-{number}" for number in range(13)]
    return {"type": "skill_listing", "content": filler(6400), "skillCount": 13, "isInitial": True, "names": skills}


def prompt_snapshot(tools: list[Json]) -> Json:
    described = [{"name": tool["name"], "description": tool["description"], "schema": tool} for tool in tools]
    return {
        "type": "prompt_snapshot",
        "systemPrompt": [filler(size) for size in (60, 340, 900, 500)],
        **({"tools": described} if tools else {}),
        "contextRendering": "announced",
    }


def attachments(folder: str, day: str, model: str, has_every_tool: bool) -> list[tuple[Json, int]]:
    """Each with the length of its rendered text."""
    place = {"workingDirectory": folder, "isWorktree": False, "isGitRepo": True, "platform": "linux", "shell": "bash"}
    deferred = [f"Deferred{number}" for number in range(11)]
    listings: list[tuple[Json, int]] = [
        ({"type": "deferred_tools_delta", "addedNames": deferred, "addedLines": deferred, "removedNames": []}, 400),
        (skill_listing(), 6500),
    ]
    return [
        ({"type": "environment", "snapshot": place}, 800),
        ({"type": "model", "identity": {"modelId": model}, "text": filler(130)}, 160),
        *(listings if has_every_tool else []),
        (instructions(folder, filler(6000)), 6300),
        ({"type": "session_context", "context": {}}, 0),
        ({"type": "date", "date": day}, 60),
        (prompt_snapshot([]), 0),
    ]
