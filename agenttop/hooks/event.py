"""What Claude Code gives a hook or the status line. Like all that runs on every call, it imports next to nothing."""

from __future__ import annotations

import json
import os

from agenttop.state.folder import state_folder


class Event:
    def __init__(self, data: bytes, config: str | None, project: str | None) -> None:
        """Raises ValueError. An odd field costs only that field."""
        try:
            self.fields = fields = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise ValueError("the input is not a JSON object")
        self.name = self.text("hook_event_name") or "PreToolUse"
        self.tool, self.call = self.text("tool_name") or "Agent", self.text("tool_use_id")
        self.agent, self.agent_type = self.text("agent_id"), self.text("agent_type")  # Empty in the main conversation.
        self.transcript = (path := self.text("transcript_path")) and os.path.abspath(os.path.expanduser(path))
        self.session = os.path.basename(self.transcript).removesuffix(".jsonl")
        above, projects = os.path.split(os.path.dirname(os.path.dirname(self.transcript)))
        config = config or (above if projects == "projects" else os.environ.get("CLAUDE_CONFIG_DIR"))
        self.config = os.path.expanduser(config or "~/.claude")
        self.project = project or os.environ.get("CLAUDE_PROJECT_DIR") or self.text("cwd")
        self.state = state_folder(self.config)

    def text(self, *keys: str) -> str:
        value: object = self.fields
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""
