"""This module knows the wording that Claude Code wraps around prompts, results and notifications."""

from __future__ import annotations

import re
from typing import Literal

from agenttop.claude.limit_notice import LIMIT_REACHED
from agenttop.claude.tools import NO_SUCH_TOOL
from agenttop.model.order_words import NOTICE

FORK = "<fork-boilerplate>"
INTERRUPTED = "[Request interrupted by user"
WARM_UP = "Warmup"
OUT_OF_TURNS = "it reached its turn limit (maxTurns)"
BY_A_HOOK = "a hook stopped it"
INTERRUPTION = "interrupted"
HAND_BACK = "[Subagent hand-back]"
PERSISTED = "<persisted-output>"
REMINDER = "<system-reminder>"
REMOTE_RECEIPTS = ("Remote agent launched", "Cloud agent launched")

_RECEIPTS = ("Async agent launched", "Spawned successfully", *REMOTE_RECEIPTS)
_USER_DECLINED = "The user doesn't want to"
_NOTIFICATIONS = ("<task-notification>", "<agent-notification>", "[SYSTEM NOTIFICATION")
_FROM_ANOTHER_AGENT = ("<agent-message", "<teammate-message", "Another Claude session")
_NO_ANSWER = (
    "This agent's report was delivered to you as a message",
    "The subagent ended without delivering a report",
    "NOTE: this agent stopped at its ",
)
_NO_ANSWER_WITHIN_CHARS = 600
_CUT_OFF_NOTE_CHARS = 80
# Rows of the user's role that give the model nothing to answer.
_ASIDES = (
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<ide_opened_file>",
    "<ide_selection>",
    "<user-memory-input>",
    "Caveat: The messages below",
    "[Workflow harness — user request]",
)
# How each starts, and a pattern for the rest.
_WRAPPERS = {
    FORK: r".*?</fork-boilerplate>\s*(?:Your directive: )?(?P<body>.*)",
    "[Workflow harness": r"[^\n]*\n(?P<indented>.*)",
    "<teammate-message ": r"[^>]*>\n(?P<body>(?:(?!</teammate-message>).)*)\n</teammate-message>\s*",
    "Base directory for this skill: ": r"[^\n]*\n+(?P<body>.*)",
    "The coordinator sent a message": r"[^\n]*\n(?P<body>.*?)(?:\n\nAddress this before[^\n]*)?",
}
_WRAPPED = tuple(_WRAPPERS)
_BY_THE_GUARD = "agenttop guard: "
_REFUSALS = {
    "Agent type '": "its type is denied",
    NO_SUCH_TOOL: "its parent has no Agent tool",
    _BY_THE_GUARD: "the guard refused it",
}
_PREFACES = (REMINDER, "<ide_opened_file>", "<ide_selection>")
_PREFACE = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?</\1>\s*", re.S)
_PLAN = re.compile(r"Implement the following plan:\s+#+ +(?P<heading>.+)")
_TRAILER = re.compile(r"^agent(?:Id|_id): ([\w@-]+)(?: \(.*)?$", re.M)


def role_of(text: str) -> Literal["message", "command", "notice", "interrupt", "aside"]:
    """Return what a text in a user row is. Only its start counts, since a message may quote any of these."""
    if text.startswith(INTERRUPTED):
        return "interrupt"
    if _is_notice(text):
        return "notice"
    if text.startswith(_PREFACES):
        text = _without_prefaces(text)
        if not text:
            return "aside"
    if text.startswith("<command-name>"):
        return "command"
    if text.startswith(_ASIDES):
        return "aside"
    return "message"


def _is_notice(text: str) -> bool:
    if text.startswith(_FROM_ANOTHER_AGENT):
        return HAND_BACK in text or '"idle_notification"' in text
    if text.startswith(REMINDER):
        return text.rstrip().endswith("</system-reminder>") and "\n<task-notification>" in text
    return text.startswith(_NOTIFICATIONS)


def _without_prefaces(text: str) -> str:
    """Claude Code may put reminders, and what the editor shows, before the user's words in the same text."""
    start = 0
    while preface := _PREFACE.match(text, start):
        start = preface.end()
    rest = text[start:]
    # A reminder may quote its own closing tag, and what follows that is then still part of it.
    if rest.rstrip().endswith("</system-reminder>") and REMINDER not in rest:
        return ""
    return rest


def headline(message: str) -> str:
    """Return what tells a message from others: a plan's heading, or the words before any reminder."""
    if plan := _PLAN.match(message):
        return plan["heading"]
    return message.partition(f"\n{REMINDER}")[0]


def bare_message(text: str) -> str:
    """Return what the user or another agent wrote, without Claude Code's wrapping."""
    if text.startswith(_PREFACES):
        text = _without_prefaces(text)
    if text.startswith(("<command-message>", "<command-name>")):
        return f"{tag(text, 'command-name')} {tag(text, 'command-args')}".strip()
    if text.startswith(_WRAPPED):
        text = _unwrapped(text)
    return text.strip()


def _unwrapped(text: str) -> str:
    for start, pattern in _WRAPPERS.items():
        if not text.startswith(start):
            continue
        match = re.fullmatch(pattern, text.removeprefix(start), re.S)
        if match is None:
            return text
        if match.lastgroup == "indented":
            return _unindent(match["indented"])
        return match["body"]
    return text


def bare_result(text: str) -> str:
    """Return an agent's answer from the result or message that carried it, or "" if that only speaks of it."""
    if trailer := _last_trailer(text):
        text = text[: trailer.start()]
    _, framed, report = text.partition(HAND_BACK)
    if framed:
        return _without_our_notice(_unindent(report.partition("\n")[2])).strip()
    text = _without_our_notice(text)
    first_lines = text[:_NO_ANSWER_WITHIN_CHARS].split("\n")
    if any(line.lstrip().startswith(_NO_ANSWER) for line in first_lines):
        return ""
    return text.strip()


def has_our_notice(report: str) -> bool:
    """Say whether our plugin wrote that the user stopped this agent. Auto mode can put a warning before that."""
    start = report.find(NOTICE, 0, _NO_ANSWER_WITHIN_CHARS)
    return start == 0 or (start > 0 and report.startswith("SECURITY WARNING:"))


def _without_our_notice(report: str) -> str:
    return report.partition(NOTICE)[2] if has_our_notice(report) else report


def bare_error(text: str) -> str:
    """Return a tool's error without its tags, and without the preface that a refusal by our guard gets."""
    if text.startswith("PreToolUse:"):
        text = re.sub(r"^PreToolUse:\w+ hook \w+: (?=agenttop guard: )", "", text)
    return text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>").strip()


def agent_named_in(result: str) -> str:
    """Return the agent's id from the line that Claude Code appends to a spawn's result."""
    trailer = _last_trailer(result)
    return trailer[1] if trailer else ""


def _last_trailer(text: str) -> re.Match[str] | None:
    start = len(text)
    while start > 0:
        start = text.rfind("\nagent", 0, start - 1) + 1
        if trailer := _TRAILER.match(text, start):
            return trailer
    return None


def is_receipt(result: str) -> bool:
    """Say whether a spawn's result only says that the agent was started."""
    return result.startswith(_RECEIPTS)


def is_by_user(error: str) -> bool:
    return bare_error(error).startswith((INTERRUPTED, _USER_DECLINED))


def refusal_in_our_words(error: str) -> str:
    """Say why a spawn was refused. The error itself may quote anything, so it cannot be stored."""
    error = bare_error(error).removeprefix("Error: ")
    if error.startswith("Agent type ") and "not found" in error:
        return "its type was not found, or is denied"
    for start, reason in _REFUSALS.items():
        if error.startswith(start):
            return reason
    return "the spawn call returned an error"


def api_error_in_our_words(error: str) -> str:
    if limit := re.match(LIMIT_REACHED, error):
        reset = f", which resets {limit['reset']}" if limit["reset"] else ""
        return f"a usage limit{reset}"
    match = re.match(r"API Error: \d{3}\b", error)
    return match[0] if match else "an API error"


def mentions_turn_limit(words: str) -> bool:
    return bool(re.search(r"stopped at its \d+-turn limit", words))


def was_cut_off(result: str) -> bool:
    """Say whether Claude Code notes a turn limit. Its note precedes the frame, where the agent's words cannot."""
    return result.startswith("  NOTE: ") and mentions_turn_limit(result[:_CUT_OFF_NOTE_CHARS])


def kind_of_error(error: str) -> Literal["cancelled", "guarded", "error"]:
    """Tell a call that failed from one that never ran, because a call beside it failed or our guard refused it."""
    error = bare_error(error)
    if error.startswith(("Sibling tool call errored", "Cancelled: parallel tool call")):
        return "cancelled"
    return "guarded" if error.startswith(_BY_THE_GUARD) else "error"


def tag(text: str, name: str) -> str:
    """Return the text inside the first tag of this name."""
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _unindent(text: str) -> str:
    return text.removeprefix("  ").replace("\n  ", "\n")
