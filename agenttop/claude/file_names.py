"""These are the names of Claude Code's folders and files. Hooks import them on every call, so this imports only os."""

from __future__ import annotations

import os

# The user's config folder has this name unless it was moved, and so has the folder of settings in a project.
SETTINGS_FOLDER = ".claude"
DEFINITIONS_FOLDER = "agents"  # It lies in a folder of settings, and holds one file for each agent type.
INSTRUCTIONS_FILE = "CLAUDE.md"
# Each folder of a project can have any of these files of instructions.
PROJECT_INSTRUCTIONS = (INSTRUCTIONS_FILE, f"{SETTINGS_FOLDER}/{INSTRUCTIONS_FILE}", "CLAUDE.local.md")

PROJECTS_FOLDER = "projects"  # It lies in the config folder, and holds a folder of transcripts for each project.
REGISTRY_FOLDER = "sessions"  # It lies in the config folder, and holds one file for each running process.

TRANSCRIPT_SUFFIX = ".jsonl"
AGENT_FILE_PREFIX = "agent-"  # A subagent's transcript and sidecar begin with this.


def configured_folder() -> str:
    """Return the config folder that Claude Code would use here. The caller expands a leading `~`."""
    return os.environ.get("CLAUDE_CONFIG_DIR") or f"~/{SETTINGS_FOLDER}"
