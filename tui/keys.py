"""The one table of keys. It feeds the bindings, the key bar, the help, the command palette and the docs."""

from __future__ import annotations

from typing import NamedTuple

from textual.binding import Binding, BindingType

from agenttop.widgets.key_bar import Hint
from agenttop.widgets.tabs import TABS


class Key(NamedTuple):
    """One key: what it does, and how the key bar and the help name it."""

    id: str
    keys: str  # Textual's names, with commas between.
    shown: str  # How the key is written for users.
    action: str
    label: str  # For the key bar.
    help: str


def _move(name: str, keys: str, shown: str, help: str, label: str = "") -> Key:
    return Key(name, keys, shown, f"navigate('{name}')", label, help)


def _tab(name: str, help: str) -> Key:
    return Key(name, name[0], name[0], f"tab('{name}')", name, help)


GROUPS = {
    "Move": (
        _move("down", "down,j", "↓ j", "Down"),
        _move("up", "up,k", "↑ k", "Up"),
        _move("left", "left,h", "← h", "Fold, or go to the parent"),
        _move("right", "right,l", "→ l", "Unfold"),
        _move("top", "home,g", "g", "First row"),
        _move("bottom", "end,G", "G", "Last row"),
        _move("page_down", "pagedown", "pgdn", "Page down"),
        _move("page_up", "pageup", "pgup", "Page up"),
        _move("toggle", "space", "space", "Fold or unfold", "fold"),
        _move("fold_all", "minus", "-", "Fold all"),
        _move("unfold_all", "equals_sign,plus", "=", "Unfold all"),
        Key("next_pane", "tab", "tab", "pane(1)", "pane", "Next pane"),
        Key("previous_pane", "shift+tab", "⇧tab", "pane(-1)", "", "Previous pane"),
    ),
    "Inspect": (
        *(_tab(tab.name, tab.help) for tab in TABS.values()),
        Key("whole", "A", "A", "whole", "as text", "The whole transcript as text"),
        Key("open", "enter", "enter", "open", "open", "Open a pane, step or child"),
        Key("back", "escape", "esc", "back", "back", "Back"),
        Key("inspector_down", "J", "J", "scroll_inspector('down')", "", "Scroll the inspector down"),
        Key("inspector_up", "K", "K", "scroll_inspector('up')", "", "Scroll the inspector up"),
        Key("copy", "y", "y", "copy", "copy", "Copy what is shown"),
        Key("copy_id", "i", "i", "copy_id(False)", "", "Copy the agent's id"),
        Key("copy_resume", "I", "I", "copy_id(True)", "", "Copy the command to resume"),
        Key("external", "e", "e", "external", "pager", "Open in $EDITOR or $PAGER"),
    ),
    "Debug": (
        Key("problem", "exclamation_mark", "!", "problem", "problem", "Next problem or failed call"),
        Key("find", "slash", "/", "find", "find", "Find agents, or text shown"),
        Key("next_match", "n", "n", "match(1)", "next", "Next match"),
        Key("previous_match", "N", "N", "match(-1)", "previous", "Previous match"),
        Key("matches", "m", "m", "matches", "list", "List the matches by time"),
        Key("sort", "c", "c", "sort", "sort", "Sort by cost, time or spawn"),
        Key("timeline", "w", "w", "timeline", "timeline", "Timeline"),
        Key("stop", "x", "x", "stop", "stop", "Stop or pause a branch"),
        Key("sessions", "s", "s", "sessions", "sessions", "The board of all sessions"),
        Key("tmux", "ctrl+t", "^t", "tmux", "go to pane", "Go to the session's tmux pane"),
    ),
    "Explain": (
        Key("profile", "dollar_sign", "$", "report('profile')", "why", "Why it cost that"),
        Key("regroup", "b", "b", "regroup", "by…", "Regroup the profile"),
        Key("trace", "v", "v", "trace", "trace", "Trace a search or a claim"),
        Key("files", "F", "F", "report('files')", "files", "Files read and changed"),
        Key("previous", "left_square_bracket", "[", "neighbour(-1)", "previous", "Previous step or subtree"),
        Key("next", "right_square_bracket", "]", "neighbour(1)", "next", "Next step or subtree"),
    ),
    "Replay": (
        Key("replay", "R", "R", "replay", "leave", "Start or end the replay"),
        Key("play", "P", "P", "play", "play", "Play or pause"),
        Key("step_back", "comma", ",", "step(-1)", "back", "One step back"),
        Key("step_on", "full_stop", ".", "step(1)", "step", "One step on"),
        Key("seek_back", "less_than_sign", "<", "seek(-1)", "rewind", "A tenth back"),
        Key("seek_on", "greater_than_sign", ">", "seek(1)", "skip", "A tenth on"),
    ),
    "View": (
        Key("by_depth", "d", "d", "by_depth", "by depth", "Tree, or grouped by depth"),
        Key("hide_types", "z", "z", "hide_types", "types", "Hide or show the types"),
        Key("follow", "f", "f", "follow", "follow", "Follow the newest activity"),
        Key("newer", "L", "L", "newer", "", "Go to the newer session"),
        Key("theme", "T", "T", "app.next_theme", "", "Next theme"),
        Key("palette", "ctrl+p", "^p", "app.command_palette", "", "Command palette"),
        Key("help", "question_mark", "?", "help", "help", "Help"),
        Key("quit", "q,ctrl+c", "q", "app.quit", "quit", "Quit"),
    ),
}
KEYS = {key.id: key for group in GROUPS.values() for key in group}
_REPLAY_ACTIONS = ("play", "step", "seek")


def exists(action: str, in_replay: bool) -> bool:
    """Say whether a key's action exists now, since those that move through a replay exist only in one."""
    name, _, _ = action.partition("(")
    return in_replay or name not in _REPLAY_ACTIONS


def bindings(*ids: str) -> list[BindingType]:
    """Return Textual's bindings for these keys."""
    return [Binding(KEYS[name].keys, KEYS[name].action, KEYS[name].help, show=False, id=name) for name in ids]


def hints(*ids: str, **labels: str) -> list[Hint]:
    """Return the key bar's entries for these keys. A keyword gives that key another label."""
    return [Hint(KEYS[name].shown, labels.get(name, KEYS[name].label), KEYS[name].action) for name in ids]
