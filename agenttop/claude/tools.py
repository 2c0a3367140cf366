"""Claude Code's tools, by what they mean to us."""

from agenttop.model.entry import Action

AGENT_TOOLS = ("Agent", "Task")
SPAWN_TOOLS = frozenset({*AGENT_TOOLS, "Skill", "Workflow"})
POLL_TOOLS = ("TaskOutput", "AgentOutputTool")
HAND_BACK_TOOL = "SubagentHandback"
ACTIONS: dict[str, Action] = {
    "Read": "read",
    "Edit": "change",
    "MultiEdit": "change",
    "Write": "change",
    "NotebookEdit": "change",
    HAND_BACK_TOOL: "answer",
}
LOOK_ONLY = ("Read", "Grep", "Glob", "LS", "WebFetch", "WebSearch", "TodoWrite")
WAIT_BY_DESIGN = ("AskUserQuestion", "ExitPlanMode", "TaskOutput", "Monitor")
# The argument that best says what a call is about.
SUBJECTS = ("file_path", "command", "pattern", "query", "url", "description", "skill", "summary", "path")
