"""A finding is something that the user should know about a definition or a run."""

from __future__ import annotations

from typing import Literal

from agenttop.model.record import Record

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Finding(Record, frozen=True, kw_only=True):
    """A finding about a run names an agent, and one about a definition names a type or a file."""

    rule: str  # Its key in `RULES`.
    severity: Severity
    message: str  # What is wrong.
    fix: str  # What the user can do about it.
    agent: str | None = None  # The id of the agent that it is about.
    type: str | None = None  # The name of the agent type that it is about.
    path: str | None = None  # The definition or settings file, in which `line` counts from 1.
    line: int | None = None
    others: tuple[str, ...] = ()  # Further agents with the same cause.


class Rule(Record, frozen=True):
    """A rule is one kind of finding. Its meaning is written for users."""

    severity: Severity
    meaning: str


LINT_RULES = {
    "not-loaded": Rule("error", "A file meant as an agent that Claude Code skips, or settings that cannot be read"),
    "unknown-child": Rule("error", "`Agent(...)` names a type that does not exist"),
    "duplicate-name": Rule("error", "Two files under one agents folder have the same name"),
    "no-tools": Rule("error", "No entry of `tools` is a tool, so every spawn is refused"),
    "unknown-tool": Rule("warning", "An entry of `tools` or `disallowedTools` is one slip away from a tool's name"),
    "deny-removes-tool": Rule("warning", "A pattern in `disallowedTools` takes away the whole tool"),
    "invalid-value": Rule("warning", "Claude Code ignores this value of `effort`, `maxTurns` or `cacheTtl`"),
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
RUN_RULES = {
    "guard-not-running": Rule("warning", "The session made calls that an installed guard did not see"),
    "runaway": Rule(
        "warning",
        "Agents at least double over three levels, to 30 or more in one job; or subagents' spend doubles three minutes "
        "running, to $4 a minute or more",
    ),
    "off-allowlist": Rule("warning", "A subagent spawned a type that its `Agent(...)` does not name"),
    "refused-by-root": Rule("warning", "Under `claude --agent`, a spawn was refused because the root's list lacks it"),
    "model-mismatch": Rule(
        "warning", "Not the model that the call or definition asks for, or one outside `availableModels`"
    ),
    "duplicate-work": Rule(
        "warning",
        "Siblings of one type got the same prompt, or share 80% of five or more calls. Retries after a failure or a "
        "change do not count",
    ),
    "looping": Rule("warning", "The same call failed three times with nothing changed in between"),
    "missing-tool": Rule("warning", "An agent called a tool that its definition does not give it, and was refused"),
    "stalled": Rule("warning", "A running agent wrote nothing for 5 minutes, or 11 during a tool call"),
    "context-full": Rule(
        "warning",
        "A context has reached 85% of the size at which Claude Code compacts it. It is a note once the work has ended",
    ),
    "long-context": Rule(
        "warning",
        "In a live conversation of 100,000 tokens or more, most of a request's cost is old context, and `/compact` "
        "would pay within 15 requests. Under 200,000 it is a note",
    ),
    "cache-expired": Rule(
        "warning",
        "Caches that expired during a wait cost a tenth of the run, and 5 cents or more. Where the main conversation "
        "waited for you or for a call, it is a note and needs 25 cents",
    ),
    "edit-collision": Rule("warning", "Two agents at work at once, neither above the other, changed one file"),
    "no-evidence": Rule(
        "warning", "An answer names files, URLs or figures, from an agent that made no call and was given none of them"
    ),
    "needless-nesting": Rule("note", "A subagent spawned one child and made no other call"),
    "thin-prompt": Rule("note", "A prompt is under 60 characters, or under 120 for an agent that spawns"),
    "no-project-context": Rule(
        "note", "There is a CLAUDE.md and it did not reach an agent, in a release that records this"
    ),
    "serial": Rule("note", "Three or more children of one type ran one after another for one request, with no edit"),
    "noisy-result": Rule("note", "An answer of 4,000 characters or more is 80% to 150% of what the agent read"),
    "at-depth-limit": Rule("note", "An agent that lists the Agent tool, or tried it, ran at the depth limit"),
}
RULES = LINT_RULES | RUN_RULES


def in_order(findings: list[Finding]) -> list[Finding]:
    """Sort findings so that the most severe come first."""
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
