"""See inside Claude Code's nested subagents."""

__version__ = "0.1.0"
