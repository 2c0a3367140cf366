"""These are Claude Code's tools and attachments, grouped by what they mean to us."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The guard imports this file on every call, and the model imports msgspec.
    from agenttop.model.entry import Action

AGENT_TOOL = "Agent"
SKILL_TOOL = "Skill"
MESSAGE_TOOL = "SendMessage"
MCP_PREFIX = "mcp__"

AGENT_TOOLS = (AGENT_TOOL, "Task")  # Task is Agent's earlier name.
SPAWN_ENTRY_PATTERN = r"(?:Agent|Task)(?:\((.*)\))?"  # It matches `Agent` or `Agent(a, b)` in a list of tools.
SPAWN_TOOLS = frozenset({*AGENT_TOOLS, SKILL_TOOL, "Workflow"})  # A call of these can make a new agent.
STARTING_TOOLS = SPAWN_TOOLS | {MESSAGE_TOOL}  # A message wakes a finished agent.
POLL_TOOLS = ("TaskOutput", "AgentOutputTool")  # These fetch what a task in the background has produced.
WAITING_TOOLS = frozenset({*POLL_TOOLS, "BashOutput", "McpTaskCheck", "ListAgents"})  # These ask how work stands.
TO_DO_TOOLS = frozenset({"TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList"})
SHELL_TOOLS = ("Bash", "PowerShell")
HAND_BACK_TOOL = "SubagentHandback"
NO_SUCH_TOOL = "No such tool available"  # The answer to a call of a tool that the agent was not given.
ACTIONS: dict[str, Action] = {
    "Read": "read",
    "Edit": "change",
    "MultiEdit": "change",
    "Write": "change",
    "NotebookEdit": "change",
    HAND_BACK_TOOL: "answer",
}
LOOK_ONLY = ("Read", "Grep", "Glob", "LS", "WebFetch", "WebSearch", "TodoWrite")  # These change no file.
ASKING_TOOLS = ("AskUserQuestion", "ExitPlanMode")  # These wait for the user's answer.
WAIT_BY_DESIGN = (*ASKING_TOOLS, "TaskOutput", "Monitor")  # A long call of these is no stall.
# The first of these arguments that a call has says best what it is about.
_FILES = ("file_path", "notebook_path")
SUBJECTS = (*_FILES, "command", "pattern", "query", "url", "subject", "description", "skill", "summary", "path")
# An agent has these where its mode calls for them, whatever its definition lists.
GIVEN_ANYWAY = (HAND_BACK_TOOL, "StructuredOutput")
MEMORY_TOOLS = ("Write", "Edit", "Read")  # What `memory` adds to a definition's list.
# These kinds of attachment hold CLAUDE.md.
INSTRUCTIONS = ("instructions", "nested_memory")
MENTIONED_FILE = "file"  # The attachment for a file that the user named with @.
FILE_ATTACHMENTS = (MENTIONED_FILE, "directory", "edited_text_file", "selected_lines_in_ide")
# These attachments reach the model, although older releases do not record the text that was made of them.
SENT_ATTACHMENTS = frozenset(
    {
        *INSTRUCTIONS,
        *FILE_ATTACHMENTS,
        *("opened_file_in_ide", "diagnostics", "mcp_resource", "compact_file_reference", "date_change"),
        *("skill_listing", "agent_listing_delta", "deferred_tools_delta", "mcp_instructions_delta", "invoked_skills"),
        *("hook_additional_context", "hook_blocking_error", "task_reminder", "todo_reminder"),
        *("plan_mode", "plan_mode_exit", "plan_file_reference", "relevant_memories"),
    }
)
ATTACHED_BY_THE_USER = ("queued_command", "file", "directory", "selected_lines_in_ide", "opened_file_in_ide")
TEAM_LEAD = "team-lead"  # Teammates address the main conversation by this name.
# An agent is given each of these lists only if it has the tool.
LISTS_OF_TOOLS = {"skill_listing": "Skill", "agent_listing_delta": "Agent", "deferred_tools_delta": "ToolSearch"}

SEARCH_TOOLS = ("Grep", "Glob")
NOTHING_FOUND_BYTES = len('"No matches found"')  # The result of a search that found nothing is no longer than this.
ANSWERING_TOOLS = frozenset({"StructuredOutput", MESSAGE_TOOL})  # An agent can give its answer in a call of these.
FETCHING_TOOLS = ("Read", "Grep", "Glob", "Bash", "WebFetch")  # What these return is news, even if it was asked for.
KNOWN_TOOLS = (
    *("Agent", "Task", "Read", "Write", "Edit", "Bash", "Glob", "Grep", "WebFetch", "WebSearch", "NotebookEdit"),
    *("Skill", "ToolSearch", "TodoWrite", "LSP", "PowerShell", "Monitor", "Workflow", "AskUserQuestion"),
    *("SendMessage", "ListAgents", "SubagentHandback", "ReportFindings", "ScheduleWakeup", "StructuredOutput"),
    *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop", "McpTaskCheck"),
    *("CronCreate", "CronDelete", "CronList", "EnterWorktree", "ExitWorktree", "EnterPlanMode", "ExitPlanMode"),
    *("ListMcpResourcesTool", "ReadMcpResourceTool"),
)
SUCCESSORS = {
    "MultiEdit": "Edit",
    "LS": "Glob",
    "NotebookRead": "Read",
}  # These tools are gone, and those do their work.
