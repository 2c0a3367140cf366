"""The wording that Claude Code wraps around prompts, results and notifications."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from agenttop.claude.values import as_dict, as_list, as_str

FORK = "<fork-boilerplate>"
INTERRUPTED = "[Request interrupted by user"
WARM_UP = "Warmup"

_RECEIPTS = ("Async agent launched", "Spawned successfully")
_USER_DECLINED = "The user doesn't want to"
_NOTIFICATIONS = ("<task-notification>", "[SYSTEM NOTIFICATION")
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
_STOCK_REFUSAL = re.compile(r"Agent type '|(?:Error: )?No such tool available|agenttop guard: ")
_TRAILER = re.compile(r"^agent(?:Id|_id): ([\w-]+)(?: \(.*)?$", re.M)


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
    if text.startswith("<system-reminder>") and text.rstrip().endswith("</system-reminder>"):
        return "notification" if "\n<task-notification>" in text else "aside"
    return "aside" if text.startswith(_ASIDES) else "message"


def bare_message(text: str) -> str:
    if text.startswith("<command-message>"):
        return f"{tag(text, 'command-name')} {tag(text, 'command-args')}".strip()
    for wrapper in _WRAPPERS:
        if match := wrapper.fullmatch(text):
            return (_unindent(match["indented"]) if match.lastgroup == "indented" else match["body"]).strip()
    return text.strip()


def bare_result(text: str) -> str:
    """An agent's answer, from the tool result or notification that carried it to the parent."""
    if text.startswith(_NOTIFICATIONS):
        return text.partition("<result>")[2].rpartition("</result>")[0]
    if trailers := list(_TRAILER.finditer(text)):
        text = text[: trailers[-1].start()]
    _, framed, report = text.partition("[Subagent hand-back]")
    return (_unindent(report.partition("\n")[2]) if framed else text).strip()


def bare_error(text: str) -> str:
    text = re.sub(r"^PreToolUse:\w+ hook \w+: (?=agenttop guard: )", "", text)
    return text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>").strip()


def agent_named_in(result: str) -> str:
    return ["", *_TRAILER.findall(result)][-1]


def is_receipt(result: str) -> bool:
    return result.startswith(_RECEIPTS)


def is_by_user(error: str) -> bool:
    return error.startswith((INTERRUPTED, _USER_DECLINED))


def is_stock_refusal(error: str) -> bool:
    """Whether the reason for a refused spawn is Claude Code's or the guard's, and so quotes no prompt."""
    return bool(_STOCK_REFUSAL.match(error))


def notifications(text: str) -> Iterator[tuple[str, str, str, int]]:
    """Each (task id, status, summary, digest). Results are cut out first, since they may quote a notification."""
    for notice in re.sub(r"<result>.*?(?:</result>|\Z)", "", text, flags=re.S).split("<task-notification>")[1:]:
        if (task := tag(notice, "task-id")) and (status := tag(notice, "status")):
            yield task, status, tag(notice, "summary"), hash(notice.partition("</task-notification>")[0].strip())


def tag(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _unindent(text: str) -> str:
    return "\n".join(line.removeprefix("  ") for line in text.split("\n"))
