"""This module reads the parts of Claude Code's settings that bear on subagents, and the depth limit that follows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from agenttop.claude.definitions.environment import environment_of
from agenttop.claude.definitions.guard_files import guard_files
from agenttop.claude.definitions.guard_hooks import guard_hooks, hooks_off
from agenttop.claude.definitions.settings_files import SettingsFiles
from agenttop.claude.releases import release_of
from agenttop.claude.tools import SPAWN_ENTRY_PATTERN
from agenttop.claude.values import Json, as_dict, as_size, as_str, as_strings, cause_of, read_json
from agenttop.model.types import (
    ALIAS_VARIABLES,
    DEPTH_VARIABLE,
    FORCE_VARIABLE,
    LIFETIME_SETTINGS,
    LIFETIME_VARIABLES,
    MODEL_VARIABLE,
    SHORT_CACHE_VARIABLE,
    WINDOW_VARIABLE,
    DepthLimit,
    Setting,
    Settings,
    Skipped,
    loose_name,
)

Contents = dict[Path, Json]  # What each settings file holds, the lowest in precedence first.

# The default depth limit from each release on, the newest first. None is no limit.
_DEFAULT_DEPTHS = {(2, 1, 219): 3, (2, 1, 217): 1, (2, 1, 181): 5, (2, 1, 172): None, (): 1}
# The rest of `env` may hold secrets, and is not kept.
_KEPT_VARIABLES = (
    DEPTH_VARIABLE,
    MODEL_VARIABLE,
    FORCE_VARIABLE,
    SHORT_CACHE_VARIABLE,
    WINDOW_VARIABLE,
    *LIFETIME_VARIABLES.values(),
    *ALIAS_VARIABLES.values(),
)
_SETTABLE_SINCE = (2, 1, 217)
_FIX = "Save them as plain JSON in UTF-8, with no comments or trailing commas."


def read_settings(files: SettingsFiles) -> Settings:
    """Read and merge the files. Of two that give one setting, the later holds."""
    contents, unreadable = _read_files(files)
    managed = {path: content for path, content in contents.items() if path in files.managed}
    available_models = _available_models(managed)
    if available_models is None:
        available_models = _available_models(contents)
    return Settings(
        env=dict(_variables(contents)),
        denied=dict(_denials(contents)),
        available_models=available_models,
        main_agent=_last_text(contents, "agent"),
        plugins=dict(_plugins(contents)),
        unreadable=tuple(unreadable),
        hooks=guard_hooks(contents, managed),
        guard_files=guard_files(files, contents),
        status_lines=tuple(_status_lines(contents)),
        hooks_off=hooks_off(contents, managed),
        compact_window=_compact_window(contents),
        compact_window_file=_compact_window_file(contents),
        environment=environment_of(contents.values()),
        lifetimes=dict(_lifetimes(contents)),
        local_file=str(files.local[-1]),
        user_file=str(files.user),
        managed_files=tuple(map(str, managed)),
    )


def _read_files(files: SettingsFiles) -> tuple[Contents, list[Skipped]]:
    contents: Contents = {}
    unreadable = []
    for path in files.in_order:
        try:
            contents[path] = read_json(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError) as error:
            reason = f"these settings cannot be read: {cause_of(error)}"
            unreadable.append(Skipped(path=str(path), reason=reason, fix=_FIX))
    return contents, unreadable


def _last_text(contents: Contents, key: str) -> Setting | None:
    for path, content in reversed(contents.items()):
        if value := as_str(content.get(key)):
            return Setting(value, str(path))
    return None


def _lifetimes(contents: Contents) -> Iterator[tuple[str, Setting]]:
    for key in LIFETIME_SETTINGS.values():
        if setting := _last_text(contents, key):
            yield key, setting


def _plugins(contents: Contents) -> Iterator[tuple[str, bool]]:
    for content in contents.values():
        for name, enabled in as_dict(content.get("enabledPlugins")).items():
            yield name, enabled is True


def _status_lines(contents: Contents) -> Iterator[Setting]:
    for path, content in contents.items():
        if status_line := content.get("statusLine"):
            yield Setting(as_str(as_dict(status_line).get("command")), str(path))


def _variables(contents: Contents) -> Iterator[tuple[str, Setting]]:
    for path, content in contents.items():
        env = as_dict(content.get("env"))
        for name in _KEPT_VARIABLES:
            value = env.get(name)
            if isinstance(value, str | int):
                yield name, Setting(str(value).strip(), str(path))


def _compact_window(contents: Contents) -> int | None:
    """Return the last valid size. The variable, in any file, beats the key."""
    given = [content.get("autoCompactWindow") for content in contents.values()]
    given += [as_dict(content.get("env")).get(WINDOW_VARIABLE) for content in contents.values()]
    return next(filter(None, map(as_size, reversed(given))), None)


def _compact_window_file(contents: Contents) -> str:
    files = [str(path) for path, content in contents.items() if as_size(content.get("autoCompactWindow"))]
    return files[-1] if files else ""


def _denials(contents: Contents) -> Iterator[tuple[str, str]]:
    """Yield each type that `permissions.deny` forbids to spawn, or "*" for all, with the file that does."""
    for path, content in contents.items():
        for rule in as_strings(as_dict(content.get("permissions")).get("deny")):
            if match := re.fullmatch(SPAWN_ENTRY_PATTERN, rule.strip()):
                yield loose_name(match[1] or "*"), str(path)


def _available_models(contents: Contents) -> tuple[str, ...] | None:
    """Join the files' lists, or return None if none has one."""
    values = [content.get("availableModels") for content in contents.values()]
    if not any(isinstance(value, list) for value in values):
        return None
    return tuple(model for value in values for model in as_strings(value))


def depth_limit(settings: Settings, version: str | None = None, deepest: int = 0) -> DepthLimit:
    """Return the limit for that release, or for the newest.

    The shell can change it unseen, which only an agent deeper than the limit shows.
    """
    release = release_of(version) or max(_DEFAULT_DEPTHS)
    setting = settings.env.get(DEPTH_VARIABLE)
    if release >= _SETTABLE_SINCE and setting and re.fullmatch(r"[1-9][0-9]{0,8}", setting.value):
        limit = DepthLimit(int(setting.value), Path(setting.path).name)
    else:
        limit = DepthLimit(next(depth for since, depth in _DEFAULT_DEPTHS.items() if release >= since), "default")
    if limit.depth is not None and deepest > limit.depth:
        return DepthLimit(None, f"raised above {limit.depth}")
    return limit
