"""Keeps the readings of a subscription's limits that the plugin hears."""

from __future__ import annotations

import time

from agenttop.control.hook_event import HookEvent
from agenttop.control.plugin.relay import Answer
from agenttop.control.state import limits


def on_measure(event: HookEvent) -> Answer:
    """The plugin sends the limits in the form that the status line gets."""
    limits.keep_from(event.fields, event.state, event.claude_dir, event.transcript, time.time())
    return {}
