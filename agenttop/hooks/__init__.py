"""What Claude Code runs, and its installer. It starts on every spawn, so it imports as little as it can."""
