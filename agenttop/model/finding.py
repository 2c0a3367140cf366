"""Something that the user should know about a definition or a run."""

from __future__ import annotations

from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    fix: str
    agent: str | None = None
    type: str | None = None
    path: str | None = None
    line: int | None = None


class Rule(NamedTuple):
    severity: Severity
    meaning: str


LINT_RULES = {
    "not-loaded": Rule("error", "A file meant as an agent that Claude Code skips, or settings that cannot be read"),
    "unknown-child": Rule("error", "`Agent(...)` names a type that does not exist"),
    "duplicate-name": Rule("error", "Two files under one agents folder have the same name"),
    "cycle": Rule("warning", "Types declare each other, or one itself, so only the depth limit ends the chain"),
    "too-deep": Rule("warning", "A declared chain is longer than the depth limit in force"),
    "unknown-model": Rule("warning", "`model` is neither an alias nor a Claude model that agenttop knows"),
    "model-not-available": Rule("warning", "`model` is outside the `availableModels` setting"),
    "unknown-key": Rule("warning", "Claude Code ignores this key of the front matter"),
    "deny-removes-spawning": Rule(
        "warning", "`disallowedTools` or `permissions.deny` takes away a spawn that is wanted"
    ),
    "cut-short": Rule("warning", "Three dashes inside a line end the front matter, and the keys after them are lost"),
    "no-claude-md": Rule("warning", "Nested agents would start with no project context"),
    "root-allowlist": Rule(
        "note", "What `claude --agent X` would refuse. An error where settings make X the main agent"
    ),
    "allowlist-not-enforced": Rule("note", "Claude Code does not hold a subagent to its `Agent(...)` list"),
    "shadowed": Rule("note", "A definition of higher precedence has the same name"),
    "costlier-child": Rule("note", "A costlier model runs beneath a cheaper one"),
}
RULES = LINT_RULES


def in_order(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
