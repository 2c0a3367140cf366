"""Finds agenttop's own folders. None lies under Claude Code's config folder."""

from __future__ import annotations

from pathlib import Path

import platformdirs


def preferences_folder() -> Path:
    return platformdirs.user_config_path("agenttop", appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("agenttop", appauthor=False)


def data_folder() -> Path:
    return platformdirs.user_data_path("agenttop", appauthor=False)
