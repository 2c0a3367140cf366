"""Tells the plugin, as a session starts, which commands to add and what to watch."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from agenttop.control.hook_event import HookEvent
from agenttop.control.plugin import bundle
from agenttop.control.plugin.relay import Answer
from agenttop.control.state import holds, orders, pauses, plugin_marks

_LOOK_EVERY_MS = 500
_TOP = {"name": "top", "description": "Open agenttop on this session", "immediate": True}


def on_start(event: HookEvent) -> Answer:
    with suppress(OSError):  # The files that are there still work.
        bundle.refresh(Path(event.claude_dir))
    answer: Answer = {"commands": [_TOP]}
    if event.state:
        plugin_marks.begin(event.state, event.session)
        answer["watch"] = {
            "ordersFolder": orders.folder(event.state),
            "pausesFolder": pauses.folder(event.state),
            "holdsFolder": holds.folder(event.state, event.session),
            "lookEveryMs": _LOOK_EVERY_MS,
            "markFile": plugin_marks.mark_path(event.state, event.session),
            "markEveryMs": plugin_marks.RENEWAL_SECONDS * 1000,
            "faultFile": plugin_marks.fault_path(event.state, event.session),
        }
    return answer
