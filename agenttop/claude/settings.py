"""The parts of Claude Code's settings that bear on subagents, and the limits that follow from them."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from agenttop.claude.values import Json, as_dict, as_list, as_str, as_strings, cause_of, read_json
from agenttop.model.guard import Guard, guard_arguments
from agenttop.model.types import DEPTH_VARIABLE, Limit, Setting, Settings, Skipped, loose

_DEFAULT_DEPTHS = (((2, 1, 219), 3), ((2, 1, 217), 1), ((2, 1, 181), 5), ((2, 1, 172), None), ((), 1))
_SETTABLE_SINCE = (2, 1, 217)
_FIX = "Save them as plain JSON in UTF-8, with no comments or trailing commas."


def read_settings(paths: Iterable[Path]) -> Settings:
    """Merge the files, which come lowest in precedence first."""
    env: dict[str, Setting] = {}
    denied: dict[str, str] = {}
    plugins: dict[str, bool] = {}
    models: list[str] | None = None
    main_agent = None
    unreadable = []
    guards: list[Guard] = []
    hooks_are_off = False
    for path in paths:
        try:
            content = read_json(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError) as error:
            unreadable.append(Skipped(str(path), f"these settings cannot be read: {cause_of(error)}", _FIX))
            continue
        # The rest of `env` may hold secrets, and is not kept.
        if isinstance(value := as_dict(content.get("env")).get(DEPTH_VARIABLE), str | int):
            env[DEPTH_VARIABLE] = Setting(str(value).strip(), str(path))
        for rule in as_strings(as_dict(content.get("permissions")).get("deny")):
            if match := re.fullmatch(r"(?:Agent|Task)(?:\((.*)\))?", rule.strip()):
                denied[loose(match[1] or "*")] = str(path)
        plugins |= {name: bool(on) for name, on in as_dict(content.get("enabledPlugins")).items()}
        if isinstance(content.get("availableModels"), list):
            inherited = [] if path.name == "managed-settings.json" else models or []
            models = [*inherited, *as_strings(content["availableModels"])]
        guards += _guards(content)
        hooks_are_off = content.get("disableAllHooks", hooks_are_off) is True
        if name := as_str(content.get("agent")):
            main_agent = Setting(name, str(path))
    available = None if models is None else tuple(models)
    return Settings(
        env, denied, available, main_agent, plugins, tuple(unreadable), () if hooks_are_off else tuple(guards)
    )


def _guards(content: Json) -> Iterator[Guard]:
    """A guard with a mistyped option enforces nothing, and so is none."""
    for group in map(as_dict, as_list(as_dict(content.get("hooks")).get("PreToolUse"))):
        if not {"Agent", "Task", "*", ".*", ""}.isdisjoint(re.split(r"[|,] *", as_str(group.get("matcher")))):
            for hook in map(as_dict, as_list(group.get("hooks"))):
                if (arguments := guard_arguments(as_str(hook.get("command")))) is not None:
                    with suppress(ValueError):
                        yield Guard.parse(shlex.split(arguments))


def depth_limit(settings: Settings, version: str | None = None, deepest: int = 0) -> Limit:
    """The limit for that release, or the newest. The shell can change it unseen, which only a deeper agent shows."""
    release = tuple(int(number) for number in re.findall(r"\d{1,9}", version or "")[:3]) or _DEFAULT_DEPTHS[0][0]
    setting = settings.env.get(DEPTH_VARIABLE)
    if release >= _SETTABLE_SINCE and setting and re.fullmatch(r"[1-9][0-9]{0,8}", setting.value):
        limit = Limit(int(setting.value), Path(setting.path).name)
    else:
        limit = Limit(next(depth for since, depth in _DEFAULT_DEPTHS if release >= since), "default")
    if limit.depth is not None and deepest > limit.depth:
        return Limit(None, f"raised above {limit.depth}")
    return limit
