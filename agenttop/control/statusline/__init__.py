"""The status line is one line of figures under Claude Code's prompt."""
