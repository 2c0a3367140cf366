"""The wording that Claude Code wraps around prompts, results and notifications."""

from __future__ import annotations

import re
from typing import Literal

from agenttop.claude.tools import NO_SUCH_TOOL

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
    """What a text in a user row is. Only its start counts: a message may quote any of these."""
    if text.startswith(INTERRUPTED):
        return "interrupt"
    if text.startswith(_NOTIFICATIONS):
        return "notice"
    if text.startswith(_FROM_ANOTHER_AGENT) and (HAND_BACK in text or '"idle_notification"' in text):
        return "notice"
    if text.startswith(REMINDER) and text.rstrip().endswith("</system-reminder>") and "\n<task-notification>" in text:
        return "notice"
    if text.startswith(_PREFACES) and not (text := _without_prefaces(text)):
        return "aside"
    return "command" if text.startswith("<command-name>") else "aside" if text.startswith(_ASIDES) else "message"


def _without_prefaces(text: str) -> str:
    """Claude Code may put reminders, and what the editor shows, before the user's words in the same text."""
    start = 0
    while preface := _PREFACE.match(text, start):
        start = preface.end()
    rest = text[start:]
    # A reminder may quote its own closing tag, and what follows that is then still part of it.
    return "" if rest.rstrip().endswith("</system-reminder>") and REMINDER not in rest else rest


def headline(message: str) -> str:
    """What tells a message from others: a plan's heading, or the words before any reminder."""
    if plan := _PLAN.match(message):
        return plan["heading"]
    return message.partition(f"\n{REMINDER}")[0]


def bare_message(text: str) -> str:
    if text.startswith(_PREFACES):
        text = _without_prefaces(text)
    if text.startswith(("<command-message>", "<command-name>")):
        return f"{tag(text, 'command-name')} {tag(text, 'command-args')}".strip()
    for start, rest in _WRAPPERS.items() if text.startswith(_WRAPPED) else ():
        if text.startswith(start) and (match := re.fullmatch(rest, text[len(start) :], re.S)):
            return (_unindent(match["indented"]) if match.lastgroup == "indented" else match["body"]).strip()
    return text.strip()


def bare_result(text: str) -> str:
    """An agent's answer, from the tool result or message that carried it. Empty where that only speaks of it."""
    if trailer := _last_trailer(text):
        text = text[: trailer.start()]
    _, framed, report = text.partition(HAND_BACK)
    if framed:
        return _unindent(report.partition("\n")[2]).strip()
    return "" if any(line.lstrip().startswith(_NO_ANSWER) for line in text[:600].split("\n")) else text.strip()


def bare_error(text: str) -> str:
    if text.startswith("PreToolUse:"):
        text = re.sub(r"^PreToolUse:\w+ hook \w+: (?=agenttop guard: )", "", text)
    return text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>").strip()


def agent_named_in(result: str) -> str:
    return trailer[1] if (trailer := _last_trailer(result)) else ""


def _last_trailer(text: str) -> re.Match[str] | None:
    start = len(text)
    while start > 0:
        start = text.rfind("\nagent", 0, start - 1) + 1
        if trailer := _TRAILER.match(text, start):
            return trailer
    return None


def is_receipt(result: str) -> bool:
    return result.startswith(_RECEIPTS)


def is_by_user(error: str) -> bool:
    return bare_error(error).startswith((INTERRUPTED, _USER_DECLINED))


def refusal_in_our_words(error: str) -> str:
    """The error itself may quote anything."""
    error = bare_error(error).removeprefix("Error: ")
    if error.startswith("Agent type ") and "not found" in error:
        return "its type was not found, or is denied"
    known = (words for start, words in _REFUSALS.items() if error.startswith(start))
    return next(known, "the spawn call returned an error")


def api_error_in_our_words(error: str) -> str:
    return match[0] if (match := re.match(r"API Error: \d{3}\b", error)) else "an API error"


def turn_limit(words: str) -> bool:
    return bool(re.search(r"stopped at its \d+-turn limit", words))


def was_cut_off(result: str) -> bool:
    """By Claude Code's note, which stands before the frame, where the agent's own words cannot."""
    return result.startswith("  NOTE: ") and turn_limit(result[:80])


def kind_of_error(error: str) -> Literal["cancelled", "guarded", "error"]:
    """Tell a call that failed from one that never ran, because a call beside it failed or our guard refused it."""
    error = bare_error(error)
    if error.startswith(("Sibling tool call errored", "Cancelled: parallel tool call")):
        return "cancelled"
    return "guarded" if error.startswith(_BY_THE_GUARD) else "error"


def tag(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _unindent(text: str) -> str:
    return text.removeprefix("  ").replace("\n  ", "\n")
