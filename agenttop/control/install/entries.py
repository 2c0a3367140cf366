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
from agenttop.model.pause_words import LONGEST_HOLD_SECONDS

_TIMEOUT_SECONDS = 15
_HOLDING_TIMEOUT_SECONDS = LONGEST_HOLD_SECONDS + 60  # Before a call, the hook may hold a paused agent.
_REFRESH_SECONDS = 2
# The last two only tell a parent why its agents stopped: after a foreground call, and with a notification.
_MATCHERS = {"PreToolUse": "*", "PostToolUse": "Agent|Task|Skill|Workflow|TaskOutput", "UserPromptSubmit": ""}


class _Installed(NamedTuple):
    """This is one of our hooks, which stands in the settings at `hooks[event][group]["hooks"][place]`."""

    event: str
    group: int
    place: int
    matcher: str
    words: list[str]
    entry: Json


def hook_for(guard: Guard, shared: bool) -> Json:
    """Return the settings entry that runs this guard. A shared one has no path of this machine in it."""
    start = [SHARED_PROGRAM] if shared else [*program(), "guard"]
    words = [*start, *guard.limits]
    if _is_on_windows(words[0]):
        # PowerShell, which Windows may run it in, cannot parse a quoted path. With `args` there is no shell.
        return {"type": "command", "command": words[0], "args": words[1:], "timeout": _TIMEOUT_SECONDS}
    return {"type": "command", "command": shlex.join(words), "timeout": _TIMEOUT_SECONDS}


def commands_in(text: str, shared: bool) -> list[str]:
    """Return the distinct commands of the hooks that we wrote. This raises ValueError."""
    commands = [shlex.join(hook.words) for hook in _installed(text, shared)]
    return list(dict.fromkeys(commands))


def with_guard(text: str, hook: Json | None, shared: bool) -> str:
    """Return the settings with that as the only hook of ours, or with none. This raises ValueError."""
    ours = list(_installed(text, shared))
    present = [(old.event, old.matcher, old.entry) for old in ours]
    wanted = [(event, matcher, hook and _for_event(hook, event)) for event, matcher in _MATCHERS.items()]
    if present == wanted:
        return text
    for old in reversed(ours):  # The last goes first, so that the others keep their places.
        text = _without_hook(text, old)
    if hook is None:
        return text
    for event, matcher in _MATCHERS.items():
        group: Json = {"matcher": matcher} if matcher else {}
        group["hooks"] = [_for_event(hook, event)]
        text = _with_group(or_empty(text), event, group)
    return text


def _for_event(hook: Json, event: str) -> Json:
    if event == "PreToolUse":
        return hook | {"timeout": _HOLDING_TIMEOUT_SECONDS}
    return hook


def is_our_status_line(command: str) -> bool:
    return after_program(plain_words(command)) == ["statusline"]


def with_status_line(text: str) -> str:
    """Return the settings with our status line, unless they have the user's own. This raises ValueError."""
    command = _status_line_command()
    settings = parsed(text)
    if "statusLine" not in settings:
        line = {"type": "command", "command": command, "refreshInterval": _REFRESH_SECONDS}
        return appended(or_empty(text), (), line, key="statusLine")
    if _has_our_status_line(settings):
        return replaced(text, ("statusLine", "command"), command)
    return text


def without_status_line(text: str) -> str:
    """Return the settings without our status line. The user's own stays. This raises ValueError."""
    if _has_our_status_line(parsed(text)):
        return removed(text, ("statusLine",))
    return text


def _has_our_status_line(settings: Json) -> bool:
    line = as_dict(settings.get("statusLine"))
    return is_our_status_line(as_str(line.get("command")))


def _is_on_windows(python: str) -> bool:
    return is_windows(python.replace("/", "\\"))  # A network share too.


def _status_line_command() -> str:
    """Return the command as one text, since a status line cannot have `args`. This raises ValueError."""
    words = [*program(), "statusline"]
    try:
        return for_both_shells(words) if _is_on_windows(words[0]) else shlex.join(words)
    except ValueError as error:
        raise ValueError(f"{error}. Install agenttop in a folder with a plainer name") from error


def _with_group(text: str, event: str, group: Json) -> str:
    settings = parsed(text)
    if "hooks" not in settings:
        return appended(text, (), {event: [group]}, key="hooks")
    if event not in settings["hooks"]:
        return appended(text, ("hooks",), [group], key=event)
    return appended(text, ("hooks", event), group)


def _without_hook(text: str, hook: _Installed) -> str:
    """Remove the hook, and with it any group, event or `hooks` object that held nothing else."""
    events = parsed(text)["hooks"]
    groups = events[hook.event]
    if len(groups[hook.group]["hooks"]) > 1:
        return removed(text, ("hooks", hook.event, hook.group, "hooks", hook.place))
    if len(groups) > 1:
        return removed(text, ("hooks", hook.event, hook.group))
    if len(events) > 1:
        return removed(text, ("hooks", hook.event))
    return removed(text, ("hooks",))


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
    """Return whether we wrote this command, and for the kind of file at hand."""
    is_shared_form = after_program(words) is None
    return limits_in(words) is not None and is_shared_form == shared


def limits_in(words: list[str]) -> Guard | None:
    """Return the limits if some release of `hook_for` can have written these words. Any other is the user's."""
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
