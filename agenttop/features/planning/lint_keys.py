"""These lint rules are about the front matter's keys, and values that Claude Code passes over."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache

from msgspec.structs import replace

from agenttop.features.planning.lint_chains import at
from agenttop.model.finding import Finding
from agenttop.model.types import KNOWN_KEYS, AgentType, loose_name

_SLIPS = {"allowedtools": "tools", "deniedtools": "disallowedTools", "agents": "tools", "subagents": "tools"}
_KEYS = {loose_name(key): key for key in (*KNOWN_KEYS, "cacheTtl")} | _SLIPS
# What Claude Code takes, and how to say so.
_VALUES = {
    "effort": (r"(?i)low|med|medium|high|xhigh|max|\d+", "Use low, medium, high, xhigh or max."),
    "maxTurns": (r"\+?0*[1-9]\d*(?![\d.]).*", "Use a whole number above 0."),
    "experimental.cacheTtl": (r"5m|1h", "Use 5m or 1h."),
}


def findings(definition: AgentType) -> Iterator[Finding]:
    if definition.cut_at:
        message = "Claude Code ends the front matter at the --- in this line, and ignores the keys after it."
        yield replace(
            at(definition, "", "cut-short", message, "Write the line without three dashes."), line=definition.cut_at
        )
    yield from _unknown_keys(definition)
    for key, value in definition.options.items():
        pattern, fix = _VALUES[key]
        if not re.fullmatch(pattern, value):
            yield at(definition, key.partition(".")[0], "invalid-value", f"Claude Code ignores `{key}: {value}`.", fix)


def _unknown_keys(definition: AgentType) -> Iterator[Finding]:
    foreign = []
    for key in definition.lines:
        if key in KNOWN_KEYS:
            continue
        if (meant := _meant(key)) is None:
            foreign.append(key)
        elif meant == "cacheTtl":
            fix = "Put `cacheTtl` under `experimental:`, on an indented line."
            yield at(definition, key, "unknown-key", f"Claude Code ignores `{key}` at the top level.", fix)
        else:
            effect = ", so this agent has every tool" if meant == "tools" and definition.tools is None else ""
            yield at(
                definition, key, "unknown-key", f"Claude Code ignores `{key}`{effect}.", f"Did you mean `{meant}`?"
            )
    if foreign:
        message = f"Claude Code ignores {', '.join(f'`{key}`' for key in foreign)}."
        yield at(definition, foreign[0], "unknown-key", message, "Move what the agent should know into the body.")


@lru_cache(maxsize=1024)
def _meant(key: str) -> str | None:
    """Return the known key that this one is probably a slip for."""
    close = get_close_matches(loose_name(key.removeprefix("experimental.")), _KEYS, 1, 0.8)
    return _KEYS[close[0]] if close else None
