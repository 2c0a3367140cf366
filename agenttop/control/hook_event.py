"""Reads what Claude Code gives a hook or the status line. It runs on every call, so it imports next to nothing."""

from __future__ import annotations

import json
import os

from agenttop.claude.file_names import PROJECTS_FOLDER, TRANSCRIPT_SUFFIX, configured_folder
from agenttop.claude.tools import AGENT_TOOL, GIVEN_ANYWAY, STARTING_TOOLS
from agenttop.control.state.folder import state_folder


class HookEvent:
    """An event is one JSON object from Claude Code. A field that is absent or no text counts as empty."""

    def __init__(self, data: bytes, config: str | None, project: str | None) -> None:
        """Raise ValueError if the data is no JSON object. `config` and `project` override what it says."""
        self.fields = _json_object(data)
        self.name = self.text("hook_event_name") or "PreToolUse"
        self.tool = self.text("tool_name") or AGENT_TOOL
        self.call = self.text("tool_use_id")
        self.prompt_id = self.text("prompt_id")
        self.agent = self.text("agent_id")  # It is empty in the main conversation.
        self.agent_type = self.text("agent_type")
        path = self.text("transcript_path")
        self.transcript = os.path.abspath(os.path.expanduser(path)) if path else ""
        self.session = os.path.basename(self.transcript).removesuffix(TRANSCRIPT_SUFFIX)
        self.claude_dir = os.path.expanduser(config or _config_folder_of(self.transcript))
        self.project = project or os.environ.get("CLAUDE_PROJECT_DIR") or self.text("cwd")
        self.state = state_folder(self.claude_dir)  # It is None where agenttop may not write.

    @property
    def may_start_agent(self) -> bool:
        """This is true of a call that may start an agent or wake one."""
        return self.tool in STARTING_TOOLS

    @property
    def agent_to_wake(self) -> str:
        """This is the agent to which the call sends a message, or which it resumes. It is empty if there is none."""
        if not self.may_start_agent:
            return ""
        return self.text("tool_input", "to") or self.text("tool_input", "resume")

    @property
    def only_ends_work(self) -> bool:
        """This is true of a call that hands an answer back or shuts a team down."""
        return self.tool in GIVEN_ANYWAY or self.text("tool_input", "message", "type").startswith("shutdown_")

    def caller(self, teammate: str) -> str:
        """Return the id of the agent that makes the call in this teammate's pane. The main conversation's is empty."""
        return self.agent or teammate

    def is_main_conversations_own_work(self, teammate: str) -> bool:
        """Return whether the main conversation makes a call that starts no agent. The guard never refuses that."""
        return not self.caller(teammate) and not self.may_start_agent

    def text(self, *keys: str) -> str:
        """Return the text under these nested keys, or an empty one if something else is there."""
        value: object = self.fields
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""


def _json_object(data: bytes) -> dict[str, object]:
    try:
        value = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise ValueError("the input is not a JSON object")
    return value


def _config_folder_of(transcript: str) -> str:
    """Return the config folder that holds this transcript, or the usual one if it lies elsewhere."""
    config, projects = os.path.split(os.path.dirname(os.path.dirname(transcript)))
    if projects == PROJECTS_FOLDER:
        return config
    return configured_folder()
