"""These are Claude Code's own words to a parent about a child, as far as a reader goes by them."""

from __future__ import annotations

from html import escape

DELIVERED = "This agent's report was delivered to you as a message."
OUT_OF_TURNS = "  NOTE: this agent stopped at its 1-turn limit before finishing."
# For each outcome, the status that the parent is given and the end of the summary.
_ENDS = {
    "completed": ("completed", "finished"),
    "cut-off": ("completed", "stopped at its 1-turn limit"),
    "failed": ("failed", "failed"),
    "killed": ("killed", "was stopped"),
}


def report(agent: str, text: str) -> str:
    indented = "\n".join(f"  {line}" for line in text.split("\n"))
    return f'<agent-message from="{agent}">\n[Subagent hand-back] The report follows:\n{indented}\n</agent-message>'


def notification(agent: str, description: str, outcome: str, result: str) -> str:
    status, how = _ENDS[outcome]
    return (
        f"<task-notification>\n<task-id>{agent}</task-id>\n<status>{status}</status>\n"
        f'<summary>Agent "{description}" {how}</summary>\n<result>{escape(result, quote=False)}</result>\n'
        "</task-notification>"
    )
