"""The wording that Claude Code wraps around prompts, results and notifications."""

from __future__ import annotations

import re
from typing import Literal

from agenttop.claude.values import as_dict, as_list, as_str

FORK = "<fork-boilerplate>"
INTERRUPTED = "[Request interrupted by user"
WARM_UP = "Warmup"
OUT_OF_TURNS = "it reached its turn limit (maxTurns)"
HAND_BACK = "[Subagent hand-back]"
PERSISTED = "<persisted-output>"

_RECEIPTS = ("Async agent launched", "Spawned successfully", "Remote agent launched", "Cloud agent launched")
_USER_DECLINED = "The user doesn't want to"
_NOTIFICATIONS = ("<task-notification>", "<agent-notification>", "[SYSTEM NOTIFICATION")
_FROM_ANOTHER_AGENT = ("<agent-message", "<teammate-message", "Another Claude session")
_NO_ANSWER = re.compile(
    r"^\s*(?:This agent's report was delivered to you as a message|The subagent ended without delivering a report"
    r"|NOTE: this agent stopped at its \d+-turn limit before finishing\. It was still calling tools)",
    re.M,
)
# Rows of the user's role that give the model nothing to answer.
_ASIDES = (
    "<command-name>",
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
_WRAPPERS = [
    re.compile(pattern, re.S)
    for pattern in (
        r"<fork-boilerplate>.*?</fork-boilerplate>\s*(?:Your directive: )?(?P<body>.*)",
        r"\[Workflow harness[^\n]*\n(?P<indented>.*)",
        r"<teammate-message [^>]*>\n(?P<body>(?:(?!</teammate-message>).)*)\n</teammate-message>\s*",
        r"Base directory for this skill: [^\n]*\n+(?P<body>.*)",
        r"The coordinator sent a message[^\n]*\n(?P<body>.*?)(?:\n\nAddress this before[^\n]*)?",
    )
]
_REFUSALS = {
    "Agent type '": "its type was not found, or is denied",
    "No such tool available": "its parent has no Agent tool",
    "agenttop guard: ": "the guard refused it",
}
_TRAILER = re.compile(r"^agent(?:Id|_id): ([\w@-]+)(?: \(.*)?$", re.M)


def text_of(content: object) -> str:
    """The text of a content field, which is a string or a list of blocks."""
    if type(content) is str:
        return content
    blocks = [as_dict(block) for block in as_list(content)]
    return "\n".join([as_str(block.get("text")) or f"[{as_str(block.get('type'))}]" for block in blocks])


def is_local_command(text: str) -> bool:
    return text.startswith("<command-name>")


def role_of(text: str) -> Literal["message", "notification", "interrupt", "aside"]:
    """What a text in a user row is. Only its start counts: a message may quote any of these."""
    if text.startswith(INTERRUPTED):
        return "interrupt"
    if text.startswith(_NOTIFICATIONS):
        return "notification"
    if text.startswith(_FROM_ANOTHER_AGENT) and (HAND_BACK in text or '"idle_notification"' in text):
        return "notification"
    if text.startswith("<system-reminder>") and text.rstrip().endswith("</system-reminder>"):
        return "notification" if "\n<task-notification>" in text else "aside"
    return "aside" if text.startswith(_ASIDES) else "message"


def bare_message(text: str) -> str:
    if text.startswith(("<command-message>", "<command-name>")):
        return f"{tag(text, 'command-name')} {tag(text, 'command-args')}".strip()
    for wrapper in _WRAPPERS:
        if match := wrapper.fullmatch(text):
            return (_unindent(match["indented"]) if match.lastgroup == "indented" else match["body"]).strip()
    return text.strip()


def bare_result(text: str) -> str:
    """An agent's answer, from the tool result or message that carried it. Empty where that only speaks of it."""
    if trailers := list(_TRAILER.finditer(text)):
        text = text[: trailers[-1].start()]
    _, framed, report = text.partition(HAND_BACK)
    if framed:
        return _unindent(report.partition("\n")[2]).strip()
    return "" if _NO_ANSWER.search(text[:600]) else text.strip()


def bare_error(text: str) -> str:
    text = re.sub(r"^PreToolUse:\w+ hook \w+: (?=agenttop guard: )", "", text)
    return text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>").strip()


def agent_named_in(result: str) -> str:
    return ["", *_TRAILER.findall(result)][-1]


def is_receipt(result: str) -> bool:
    return result.startswith(_RECEIPTS)


def is_by_user(error: str) -> bool:
    return error.startswith((INTERRUPTED, _USER_DECLINED))


def refusal_in_our_words(error: str) -> str:
    """The error itself may quote anything."""
    known = (words for start, words in _REFUSALS.items() if error.removeprefix("Error: ").startswith(start))
    return next(known, "the spawn call returned an error")


def api_error_in_our_words(error: str) -> str:
    return match[0] if (match := re.match(r"API Error: \d{3}\b", error)) else "an API error"


def turn_limit(words: str) -> bool:
    return bool(re.search(r"stopped at its \d+-turn limit", words))


def was_cut_off(result: str) -> bool:
    """By Claude Code's note, which stands before the frame, where the agent's own words cannot."""
    return result.startswith("  NOTE: ") and turn_limit(result[:80])


def was_cancelled(error: str) -> bool:
    return error.startswith(("Sibling tool call errored", "Cancelled: parallel tool call"))


def tag(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _unindent(text: str) -> str:
    return "\n".join(line.removeprefix("  ") for line in text.split("\n"))
