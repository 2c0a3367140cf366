"""This package holds what agenttop knows of Claude Code: its files, its tools and its quirks."""
