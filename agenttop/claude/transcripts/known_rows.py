"""These are the kinds of row and attachment that we read, or know that we need not. Any other is counted."""

ROWS = frozenset(
    {
        *("user", "assistant", "attachment", "system", "progress", "queue-operation", "cost-state", "summary"),
        *("custom-title", "ai-title", "agent-name", "agent-setting", "fork-context-ref", "continued-in", "pr-link"),
        *("api-request", "api-request-blob", "api-request-route", "api-request-shape", "call-started", "atis-latch"),
        *("file-history-snapshot", "last-prompt", "mode", "permission-mode", "tools-used"),
        *("file-history-delta", "relocated", "worktree-state", "bridge-session"),
    }
)
ATTACHMENTS = frozenset(
    {
        *("queued_command", "hook_stopped_continuation", "max_turns_reached", "model_call", "prompt_snapshot"),
        *("instructions", "nested_memory", "session_context", "environment", "model", "date", "auto_mode"),
        *("agent_listing_delta", "deferred_tools_delta", "mcp_instructions_delta", "skill_listing"),
        *("hook_success", "hook_additional_context", "hook_system_message", "remote_session_change"),
        *("critical_system_reminder", "task_reminder", "total_tokens_reminder"),
        *("compact_file_reference", "edited_text_file", "file", "directory", "diagnostics"),
        *("opened_file_in_ide", "selected_lines_in_ide", "command_permissions", "date_change"),
        *("hook_cancelled", "hook_non_blocking_error", "hook_blocking_error"),
        *("plan_mode", "plan_mode_exit", "goal_status", "ultra_effort_enter"),
    }
)
