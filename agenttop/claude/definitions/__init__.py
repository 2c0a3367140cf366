"""This package reads agent definitions and settings as Claude Code does. Start with `catalog.py`."""
