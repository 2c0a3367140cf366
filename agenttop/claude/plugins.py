"""This module knows how Claude Code names, installs and runs a plugin. The relay imports it, so it stays light."""

MODS_SINCE = "2.1.287"  # The first release that runs a plugin's JavaScript.
PROGRAM = "claude"
MANIFEST_FOLDER = ".claude-plugin"
CACHE_FOLDER = "plugins/cache"  # It has a copy of each marketplace's plugins, which no command removes.
CONFIG_VARIABLE = "CLAUDE_CONFIG_DIR"
SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"  # A shell call that Claude makes has it.

ENDED_STATUSES = ("completed", "failed", "killed")  # As a plugin sees them in the list of agents.


def stopping_call(agent: str) -> dict[str, str]:
    """Return the tool call with which a plugin ends an agent at once."""
    return {"tool": "TaskStop", "task_id": agent}
