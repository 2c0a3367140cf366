"""Puts the guard or the status line into a settings text, or takes it out, and leaves the rest as it was."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from agenttop.claude.definitions.json_edit import appended, removed, replaced
from agenttop.claude.shells import for_both_shells
from agenttop.claude.values import Json, as_dict, as_list, as_str, as_strings
from agenttop.control.install.settings_file import after_program, or_empty, parsed, plain_words, program
from agenttop.model.guard import SHARED_PROGRAM, Guard
from agenttop.model.paths import is_windows

TIMEOUT_SECONDS = 15
_REFRESH_SECONDS = 2
# The last two only tell a parent why its agents stopped: after a foreground call, and with a notification.
_MATCHERS = {"PreToolUse": "*", "PostToolUse": "Agent|Task|Skill|Workflow|TaskOutput", "UserPromptSubmit": ""}


class _Installed(NamedTuple):
    event: str
    group: int
    place: int
    matcher: str
    words: list[str]
    entry: Json


def hook_for(guard: Guard, shared: bool) -> Json:
    """A shared one has no path of this machine in it."""
    start = [SHARED_PROGRAM] if shared else [*program(), "guard"]
    words = [*start, *guard.limits]
    # PowerShell, which Windows may run it in, cannot parse a quoted path. With `args` there is no shell.
    needs_no_shell = _is_on_windows(words[0])
    command = {"command": words[0], "args": words[1:]} if needs_no_shell else {"command": shlex.join(words)}
    return {"type": "command", **command, "timeout": TIMEOUT_SECONDS}


def commands_in(text: str, shared: bool) -> list[str]:
    """Of the hooks that we wrote. Raises ValueError."""
    return list({shlex.join(hook.words): None for hook in _installed(text, shared)})


def with_guard(text: str, hook: Json | None, shared: bool) -> str:
    """The settings with that as the only hook of ours, or with none. Raises ValueError."""
    ours = list(_installed(text, shared))
    if [(each.event, each.matcher, each.entry) for each in ours] == [(*pair, hook) for pair in _MATCHERS.items()]:
        return text
    for each in reversed(ours):
        text = _without(text, each)
    for event, matcher in _MATCHERS.items() if hook else ():
        text = _with(or_empty(text), event, {**({"matcher": matcher} if matcher else {}), "hooks": [hook]})
    return text


def is_our_status_line(command: str) -> bool:
    return after_program(plain_words(command)) == ["statusline"]


def with_status_line(text: str, wanted: bool) -> str:
    """One that is not ours stays. Raises ValueError."""
    command, settings = _status_line_command() if wanted else "", parsed(text)
    if "statusLine" not in settings:
        line = {"type": "command", "command": command, "refreshInterval": _REFRESH_SECONDS}
        return appended(or_empty(text), (), line, key="statusLine") if wanted else text
    if not is_our_status_line(as_str(as_dict(settings["statusLine"]).get("command"))):
        return text
    return replaced(text, ("statusLine", "command"), command) if wanted else removed(text, ("statusLine",))


def _is_on_windows(python: str) -> bool:
    return is_windows(python.replace("/", "\\"))  # A network share too.


def _status_line_command() -> str:
    """Unlike a hook, it cannot have `args`. Raises ValueError."""
    words = [*program(), "statusline"]
    try:
        return for_both_shells(words) if _is_on_windows(words[0]) else shlex.join(words)
    except ValueError as error:
        raise ValueError(f"{error}. Install agenttop in a folder with a plainer name") from error


def _with(text: str, event: str, group: Json) -> str:
    if "hooks" not in (settings := parsed(text)):
        return appended(text, (), {event: [group]}, key="hooks")
    if event not in settings["hooks"]:
        return appended(text, ("hooks",), [group], key=event)
    return appended(text, ("hooks", event), group)


def _without(text: str, hook: _Installed) -> str:
    """What held only this hook goes with it."""
    hooks, groups = parsed(text)["hooks"], ("hooks", hook.event)
    if len(hooks[hook.event][hook.group]["hooks"]) > 1:
        return removed(text, (*groups, hook.group, "hooks", hook.place))
    if len(hooks[hook.event]) > 1:
        return removed(text, (*groups, hook.group))
    return removed(text, groups if len(hooks) > 1 else ("hooks",))


def _installed(text: str, shared: bool) -> Iterator[_Installed]:
    hooks = parsed(text).get("hooks", {})
    for event in _MATCHERS:
        for number, group in enumerate(map(as_dict, hooks.get(event, []))):
            for place, hook in enumerate(map(as_dict, as_list(group.get("hooks")))):
                command = as_str(hook.get("command"))
                words = [command, *as_strings(hook["args"])] if "args" in hook else plain_words(command)
                if _is_ours(words, shared):
                    yield _Installed(event, number, place, as_str(group.get("matcher")), words, hook)


def _is_ours(words: list[str], shared: bool) -> bool:
    return limits_in(words) is not None and shared == (after_program(words) is None)


def limits_in(words: list[str]) -> Guard | None:
    """Returns None unless some release of `hook_for` can have written these words. Any other command is the user's."""
    rest = after_program(words) or []
    if words[:1] == [SHARED_PROGRAM]:
        arguments = words[1:]
    elif words[:2] == ["agenttop", "guard"]:
        arguments = words[2:]
    elif rest[:1] == ["guard"]:
        arguments = rest[1:]
    else:
        return None
    try:
        guard = Guard.parse(arguments)
    except ValueError:
        return None
    return guard if guard.config_dir is None and guard.project is None else None
