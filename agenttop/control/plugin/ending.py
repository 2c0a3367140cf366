"""Adds a session to the history as it ends, so that its spend is kept even if no command ever reads it."""

from __future__ import annotations

import os

from agenttop.config import ConfigError, load_config
from agenttop.control.hook_event import HookEvent
from agenttop.control.plugin.relay import Answer
from agenttop.folders import preferences_folder
from agenttop.sessions.history.file import HistoryFault
from agenttop.sessions.repository import SessionRepository
from agenttop.world import World


def on_end(event: HookEvent) -> Answer:
    try:
        options = load_config(preferences_folder())
    except ConfigError:
        return {}  # The file may say to keep no history, and every command reports what is wrong with it.
    repository = SessionRepository(World.here(event.claude_dir, event.project, options).with_history())
    if repository.history is None or not os.path.exists(event.transcript):
        return {}
    repository.open_with_its_team(event.transcript)
    if repository.history.fault:
        raise HistoryFault(repository.history.fault)  # The relay keeps it for `doctor`.
    return {}
