"""This module turns one Markdown file into one agent type."""

from __future__ import annotations

import re
from pathlib import Path

from agenttop.claude.definitions.front_matter import Document, Unloadable, parse
from agenttop.claude.definitions.tool_access import tool_access
from agenttop.claude.values import as_dict, as_size, as_str, cause_of, read_small
from agenttop.model.types import AgentType, Scope, Skipped

MAX_DEFINITION_BYTES = 1 << 20
MAX_NAME_CHARS = 256

_USUAL_KEY = re.compile(r"(?:^|\r)\s*(?:name|description|tools|model)\s*:", re.I | re.M)
_START_CHARS = 4000  # A file's front matter is looked for this far.
_OPENING_CHARS = 500  # Without any, only so much of a file can show that it is meant as an agent.
_NOTES_FOR_PEOPLE = {"readme", "claude", "agents", "changelog", "contributing", "license", "index", "notes", "todo"}


def read_definition(path: Path, scope: Scope, source: str, prefix: str = "") -> AgentType | Skipped:
    """Return the file's type, or why Claude Code skips it. Only a plugin's types have a prefix to their names."""
    try:
        text = read_small(path, MAX_DEFINITION_BYTES)
    except OSError as error:
        reason = f"agenttop cannot read it: {cause_of(error)}"
        return Skipped(path=str(path), reason=reason, fix="Make it a readable text file.")
    try:
        document = _load(path, text, is_from_plugin=bool(prefix))
    except Unloadable as fault:
        return Skipped(
            path=str(path),
            reason=fault.reason,
            fix=fault.fix,
            line=fault.line,
            meant_as_agent=_looks_like_agent(path, text),
        )
    fields = document.fields
    access = tool_access(fields)
    return AgentType(
        name=prefix + (as_str(fields.get("name")) or path.stem),
        description=as_str(fields.get("description")).strip(),
        scope=scope,
        path=str(path),
        model=as_str(fields.get("model")).strip() or None,
        tools=access.tools,
        listed_tools=access.listed_tools,
        disallowed=access.disallowed,
        lost_to_patterns=access.lost_to_patterns,
        can_spawn=access.can_spawn,
        declared=access.declared,
        cancels_spawning=access.cancels_spawning,
        body=document.body,
        lines=document.lines,
        source=source,
        omits_claude_md=fields.get("omitClaudeMd") in (True, "true"),
        cut_at=document.cut_at,
        compact_window=as_size(fields.get("autoCompactWindow")),
        options=_options(document),
    )


def _load(path: Path, text: str, is_from_plugin: bool) -> Document:
    """Raise Unloadable where Claude Code would skip the file. A plugin's loads even without front matter."""
    if path.suffix != ".md":
        raise Unloadable(f"it ends in {path.suffix}, not .md", "Rename it.")
    if is_from_plugin:
        try:
            return parse(text)
        except Unloadable:
            return Document(fields={}, lines={}, body=text)
    document = parse(text)
    _require(document, "name")
    _require(document, "description")
    _check_name(document)
    return document


def _options(document: Document) -> dict[str, str]:
    """Return the values that lint checks, as the user wrote them."""
    values = {key: document.fields.get(key) for key in ("effort", "maxTurns")}
    values["experimental.cacheTtl"] = as_dict(document.fields.get("experimental")).get("cacheTtl")
    return {key: _as_written(value) for key, value in values.items() if value not in (None, "")}


def _as_written(value: object) -> str:
    if isinstance(value, float | bool):
        return str(value).removesuffix(".0").lower()
    return value if isinstance(value, str) else "[…]"  # With aliases, a small list can stand for a huge one.


def _check_name(document: Document) -> None:
    name = document.fields["name"]
    line = document.lines["name"]
    if ":" in name:
        raise Unloadable("its name has a colon, which is kept for plugins", "Use a dash instead.", line)
    if name.startswith("-"):
        raise Unloadable("its name starts with a dash", "Start it with a letter.", line)
    if len(name) > MAX_NAME_CHARS:
        raise Unloadable(f"its name is over {MAX_NAME_CHARS} characters", "Shorten it.", line)


def _require(document: Document, key: str) -> None:
    """Raise Unloadable, with the likeliest cause, unless the key has a text."""
    value = document.fields.get(key)
    if isinstance(value, str) and value.strip():
        return
    if value is not None and not isinstance(value, str):
        raise Unloadable(f"its {key} is not text to YAML", "Put the value in quotes.", document.lines[key])
    for other, line in document.lines.items():
        if other != key and other.strip().lower() == key:
            raise Unloadable(f"it has `{other}`, not `{key}`", f"Write the key as `{key}`.", line)
    raise Unloadable(f"it has no {key}", f"Add `{key}: …` to the front matter.", document.lines.get(key, 1))


def _looks_like_agent(path: Path, text: str) -> bool:
    """Guess whether a skipped file was meant as an agent. Notes kept among the definitions are no fault."""
    start = text[:_START_CHARS].replace("\0", "").lstrip("\ufffd")  # This makes UTF-16 legible.
    if start.lstrip().startswith("---") and _USUAL_KEY.search(start):
        return True
    if path.stem.lower().partition(".")[0] in _NOTES_FOR_PEOPLE:
        return False
    opening = start[:_OPENING_CHARS]
    return bool(_USUAL_KEY.search(opening) or re.search(r"^You are\b", opening, re.M))
