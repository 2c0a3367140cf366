"""This is filler for the parts of the set-up that only a full script records."""

from __future__ import annotations

from agenttop.demo.setup_text import Json, filler, instructions, skill_listing, tools_named

_TOOLS = ("Read", "Bash", "Edit", "Write", "Grep", "Glob", "Agent", "Skill", "WebFetch", "ToolSearch")


def tools(count: int) -> list[Json]:
    return tools_named(_TOOLS[:count])


def prompt_snapshot(tools: list[Json]) -> Json:
    described = [{"name": tool["name"], "description": tool["description"], "schema": tool} for tool in tools]
    return {
        "type": "prompt_snapshot",
        "systemPrompt": [filler(size) for size in (60, 340, 900, 500)],
        **({"tools": described} if tools else {}),
        "contextRendering": "announced",
    }


def attachments(folder: str, day: str, model: str, has_every_tool: bool) -> list[tuple[Json, int]]:
    """Return each attachment with the length of its rendered text."""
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
