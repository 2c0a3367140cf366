"""One Markdown file to one agent type."""

from __future__ import annotations

import re
from pathlib import Path

from agenttop.claude.definitions.front_matter import Document, Unloadable, parse
from agenttop.claude.tools import MEMORY_TOOLS
from agenttop.claude.values import as_dict, as_size, as_str, as_strings, cause_of, read_small
from agenttop.model.types import AgentType, Scope, Skipped, tool_of

MAX_DEFINITION_BYTES = 1 << 20
MAX_NAME_CHARS = 256

_ENTRY = re.compile(r"(?:[^\s,(]|\([^)]*\)?)+")
_SPAWN_ENTRY = re.compile(r"(?:Agent|Task)(?:\((.*)\))?", re.S)
_NOTES_FOR_PEOPLE = {"readme", "claude", "agents", "changelog", "contributing", "license", "index", "notes", "todo"}


def read_definition(path: Path, scope: Scope, source: str, prefix: str = "") -> AgentType | Skipped:
    """A plugin's types are named with a prefix, and load without front matter."""
    try:
        text = read_small(path, MAX_DEFINITION_BYTES)
    except OSError as error:
        return Skipped(
            path=str(path), reason=f"agenttop cannot read it: {cause_of(error)}", fix="Make it a readable text file."
        )
    if path.suffix != ".md":
        return Skipped(
            path=str(path),
            reason=f"it ends in {path.suffix}, not .md",
            fix="Rename it.",
            line=1,
            meant_as_agent=_looks_like_agent(path, text),
        )
    try:
        document = parse(text)
        if not prefix:
            _require(document, "name")
            _require(document, "description")
            _check_name(document)
    except Unloadable as fault:
        if not prefix:
            return Skipped(
                path=str(path),
                reason=fault.reason,
                fix=fault.fix,
                line=fault.line,
                meant_as_agent=_looks_like_agent(path, text),
            )
        document = Document(fields={}, lines={}, body=text)
    fields = document.fields
    tools, disallowed = _entries(fields.get("tools")), _entries(fields.get("disallowedTools")) or []
    wants_to_spawn = any(map(_SPAWN_ENTRY.fullmatch, tools or ()))
    denials = [entry for entry in disallowed if _SPAWN_ENTRY.fullmatch(entry)]
    # A bare `Agent` says what it means, unless `tools` says the opposite.
    overreach = all("(" in entry for entry in denials) if tools is None else wants_to_spawn
    removed = dict.fromkeys(map(tool_of, disallowed))
    had = set(removed)
    listed = None
    if tools is not None:
        tools += [tool for tool in MEMORY_TOOLS if fields.get("memory") and tool not in tools]
        had = set(map(tool_of, tools))
        listed = [tool for tool in tools if tool not in disallowed and not (denials and tool_of(tool) == "Agent")]
        tools = [tool for tool in tools if tool_of(tool) not in removed]
    spawning = [match[1] for tool in tools or () if (match := _SPAWN_ENTRY.fullmatch(tool))]
    can_spawn = bool(spawning) if tools is not None else not denials
    names = [name.strip() for inside in spawning for name in (inside or "").split(",") if name.strip()]
    return AgentType(
        name=prefix + (as_str(fields.get("name")) or path.stem),
        description=as_str(fields.get("description")).strip(),
        scope=scope,
        path=str(path),
        model=as_str(fields.get("model")).strip() or None,
        tools=None if tools is None else tuple(tools),
        listed_tools=None if listed is None else tuple(listed),
        disallowed=tuple(removed),
        lost_to_patterns=tuple(tool for tool in removed if tool in had and tool not in (*disallowed, "Agent")),
        can_spawn=can_spawn,
        declared=tuple(dict.fromkeys(names)) if names and all(spawning) else None,
        body=document.body,
        lines=document.lines,
        source=source,
        cancels_spawning=denials[0] if denials and overreach else None,
        omits_claude_md=fields.get("omitClaudeMd") in (True, "true"),
        cut_at=document.cut_at,
        compact_window=as_size(fields.get("autoCompactWindow")),
        options=_options(document),
    )


def _options(document: Document) -> dict[str, str]:
    values = {key: document.fields.get(key) for key in ("effort", "maxTurns")}
    values["experimental.cacheTtl"] = as_dict(document.fields.get("experimental")).get("cacheTtl")
    return {key: _as_written(value) for key, value in values.items() if value not in (None, "")}


def _as_written(value: object) -> str:
    if isinstance(value, float | bool):
        return str(value).removesuffix(".0").lower()
    return value if isinstance(value, str) else "[…]"  # With aliases, a small list can stand for a huge one.


def _check_name(document: Document) -> None:
    name, line = document.fields["name"], document.lines["name"]
    if ":" in name:
        raise Unloadable("its name has a colon, which is kept for plugins", "Use a dash instead.", line)
    if name.startswith("-"):
        raise Unloadable("its name starts with a dash", "Start it with a letter.", line)
    if len(name) > MAX_NAME_CHARS:
        raise Unloadable(f"its name is over {MAX_NAME_CHARS} characters", "Shorten it.", line)


def _require(document: Document, key: str) -> None:
    value = document.fields.get(key)
    if isinstance(value, str) and value.strip():
        return
    if value is not None and not isinstance(value, str):
        raise Unloadable(f"its {key} is not text to YAML", "Put the value in quotes.", document.lines[key])
    for other, line in document.lines.items():
        if other != key and other.strip().lower() == key:
            raise Unloadable(f"it has `{other}`, not `{key}`", f"Write the key as `{key}`.", line)
    raise Unloadable(f"it has no {key}", f"Add `{key}: …` to the front matter.", document.lines.get(key, 1))


def _entries(value: object) -> list[str] | None:
    """None for every tool."""
    if value is None or value == "":
        return None
    entries = [entry for text in as_strings(value) or [as_str(value)] for entry in _ENTRY.findall(text)]
    return None if "*" in entries else entries


def _looks_like_agent(path: Path, text: str) -> bool:
    """Notes kept among the definitions are no fault."""
    start = text[:4000].replace("\0", "").lstrip("\ufffd")
    keys = r"(?:^|\r)\s*(?:name|description|tools|model)\s*:"
    if start.lstrip().startswith("---") and re.search(keys, start, re.I | re.M):
        return True
    if path.stem.lower().partition(".")[0] in _NOTES_FOR_PEOPLE:
        return False
    return bool(re.search(keys, start[:500], re.I | re.M) or re.search(r"^You are\b", start[:500], re.M))
