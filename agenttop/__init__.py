"""See inside Claude Code's nested subagents."""

__version__ = "0.3.0"
