"""The parts of Claude Code's settings that bear on subagents, and the limits that follow from them."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agenttop.claude.definitions.environment import environment_of
from agenttop.claude.definitions.guard_files import guard_files
from agenttop.claude.definitions.settings_files import SettingsFiles
from agenttop.claude.releases import release_of
from agenttop.claude.values import Json, as_dict, as_list, as_size, as_str, as_strings, cause_of, read_json
from agenttop.model.guard import SHARED_PROGRAM, Guard, guard_arguments
from agenttop.model.types import (
    ALIAS_VARIABLES,
    DEPTH_VARIABLE,
    FORCE_VARIABLE,
    LIFETIME_SETTINGS,
    LIFETIME_VARIABLES,
    MODEL_VARIABLE,
    SHORT_CACHE_VARIABLE,
    DepthLimit,
    Hook,
    Setting,
    Settings,
    Skipped,
    loose,
)

_DEFAULT_DEPTHS = (((2, 1, 219), 3), ((2, 1, 217), 1), ((2, 1, 181), 5), ((2, 1, 172), None), ((), 1))
_SETTABLE_SINCE = (2, 1, 217)
_FIX = "Save them as plain JSON in UTF-8, with no comments or trailing commas."


def read_settings(files: SettingsFiles) -> Settings:
    contents: dict[Path, Json] = {}
    unreadable = []
    for path in files.in_order:
        try:
            contents[path] = read_json(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError) as error:
            unreadable.append(
                Skipped(path=str(path), reason=f"these settings cannot be read: {cause_of(error)}", fix=_FIX)
            )
    managed = {path: content for path, content in contents.items() if path in files.managed}
    # Only managed settings can turn managed hooks off.
    all_off = _switch(managed, "disableAllHooks")
    hooks_off = all_off or _switch(managed, "allowManagedHooksOnly") or _switch(contents, "disableAllHooks")
    hooked = {} if all_off else managed if hooks_off else contents
    agents = [Setting(name, str(path)) for path, content in contents.items() if (name := as_str(content.get("agent")))]
    lines = [
        Setting(as_str(as_dict(line).get("command")), str(path))
        for path, content in contents.items()
        if (line := content.get("statusLine"))
    ]
    plugins = (as_dict(content.get("enabledPlugins")) for content in contents.values())
    models = _available_models(managed)
    return Settings(
        env=dict(_variables(contents)),
        denied=dict(_denials(contents)),
        available_models=_available_models(contents) if models is None else models,
        main_agent=agents[-1] if agents else None,
        plugins={name: on is True for each in plugins for name, on in each.items()},
        unreadable=tuple(unreadable),
        hooks=tuple({hook: None for path, content in hooked.items() for hook in _guards(path, content)}),
        guard_files=guard_files(files, contents),
        status_lines=tuple(lines),
        hooks_off=hooks_off,
        compact_window=_compact_window(contents),
        environment=environment_of(contents.values()),
        lifetimes={
            key: Setting(value, str(path))
            for path, content in contents.items()
            for key in LIFETIME_SETTINGS.values()
            if (value := as_str(content.get(key)))
        },
        local_file=str(files.local[-1]),
        user_file=str(files.user),
        managed_files=tuple(map(str, managed)),
    )


def _variables(contents: dict[Path, Json]) -> Iterator[tuple[str, Setting]]:
    """The rest of `env` may hold secrets, and is not kept."""
    for path, content in contents.items():
        for name in (
            DEPTH_VARIABLE,
            MODEL_VARIABLE,
            FORCE_VARIABLE,
            SHORT_CACHE_VARIABLE,
            *LIFETIME_VARIABLES.values(),
            *ALIAS_VARIABLES.values(),
        ):
            if isinstance(value := as_dict(content.get("env")).get(name), str | int):
                yield name, Setting(str(value).strip(), str(path))


def _compact_window(contents: dict[Path, Json]) -> int | None:
    given = [content.get("autoCompactWindow") for content in contents.values()]
    given += [as_dict(content.get("env")).get("CLAUDE_CODE_AUTO_COMPACT_WINDOW") for content in contents.values()]
    return next(filter(None, map(as_size, reversed(given))), None)


def _denials(contents: dict[Path, Json]) -> Iterator[tuple[str, str]]:
    for path, content in contents.items():
        for rule in as_strings(as_dict(content.get("permissions")).get("deny")):
            if match := re.fullmatch(r"(?:Agent|Task)(?:\((.*)\))?", rule.strip()):
                yield loose(match[1] or "*"), str(path)


def _available_models(contents: dict[Path, Json]) -> tuple[str, ...] | None:
    lists = [its for content in contents.values() if isinstance(its := content.get("availableModels"), list)]
    return tuple(model for its in lists for model in as_strings(its)) if lists else None


def _switch(contents: dict[Path, Json], key: str) -> Setting | None:
    """The key and its file, if the last file to give it says true."""
    givers = [path for path, content in contents.items() if key in content]
    return Setting(key, str(givers[-1])) if givers and contents[givers[-1]][key] is True else None


def _guards(path: Path, content: Json) -> Iterator[Hook]:
    """A guard with a mistyped option enforces nothing, and so is none."""
    for group in map(as_dict, as_list(as_dict(content.get("hooks")).get("PreToolUse"))):
        tools = set(re.split(r"[|,] *", _bare(as_str(group.get("matcher")))))
        if (is_for_all := bool(tools & {"*", ".*", ""})) or tools & {"Agent", "Task"}:
            for hook in map(as_dict, as_list(group.get("hooks"))):
                command = f"{as_str(hook.get('command'))} {shlex.join(as_strings(hook.get('args')))}"
                if (arguments := guard_arguments(command)) is not None:
                    with suppress(ValueError):
                        yield Hook(
                            guard=Guard.parse(shlex.split(arguments)),
                            path=str(path),
                            sees_every_call=is_for_all,
                            lost_program=_lost_program(hook),
                            needs_path=command.startswith(("agenttop ", f"{SHARED_PROGRAM} ")),
                            command=as_str(hook.get("command")),
                            args=tuple(as_strings(hook["args"])) if "args" in hook else None,
                        )


def _lost_program(hook: Json) -> str | None:
    command = as_str(hook.get("command"))
    words = shlex.shlex(command, posix=True, punctuation_chars=True)  # So that a `;` is no part of the path.
    words.whitespace_split = True
    program = command if "args" in hook else next(words, "")
    return program if os.path.isabs(program) and not os.path.exists(program) else None


def _bare(matcher: str) -> str:
    return re.sub(r"[$^()]", "", matcher)


def depth_limit(settings: Settings, version: str | None = None, deepest: int = 0) -> DepthLimit:
    """The limit for that release, or the newest. The shell can change it unseen, which only a deeper agent shows."""
    release = release_of(version) or _DEFAULT_DEPTHS[0][0]
    setting = settings.env.get(DEPTH_VARIABLE)
    if release >= _SETTABLE_SINCE and setting and re.fullmatch(r"[1-9][0-9]{0,8}", setting.value):
        limit = DepthLimit(int(setting.value), Path(setting.path).name)
    else:
        limit = DepthLimit(next(depth for since, depth in _DEFAULT_DEPTHS if release >= since), "default")
    if limit.depth is not None and deepest > limit.depth:
        return DepthLimit(None, f"raised above {limit.depth}")
    return limit
