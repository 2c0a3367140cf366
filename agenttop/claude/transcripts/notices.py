"""What one agent is told of another's end: notifications, hand-backs, a teammate's failure, a poll."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

import orjson

from agenttop.claude.transcripts.framing import bare_result, tag, turn_limit
from agenttop.model.record import Record

# "orphaned": a resumed session found no record of its end. "reported": its answer, which is no end.
Word = Literal["completed", "failed", "killed", "stopped", "cut-off", "paused", "orphaned", "reported"]

_OPENING = re.compile(r"<(task|agent)-notification>")
_TASK = re.compile(r"<(?:task|agent)-id>\s*(.*?)\s*</")
_HAND_BACK = re.compile(r'^<agent-message from="([^"]*)"[^>]*>\n(.*?)\n</agent-message>', re.S | re.M)
_IDLE = re.compile(r'<teammate-message teammate_id="([^"]*)"[^>]*>\s*(\{.*?\})\s*</teammate-message>', re.S)
_EARLIER_PROCESS = re.compile(r"(?:previous|earlier|last) (?:Claude Code )?(?:session|process)")
_ENDS: dict[str, Word] = {"completed": "completed", "failed": "failed", "killed": "killed", "stopped": "stopped"}


class Notice(Record, frozen=True, kw_only=True):
    tasks: list[str]
    word: Word
    summary: str = ""
    result: str = ""
    identity: str = ""  # Equal in the copy that is queued and the one that is delivered.


def notices_in(text: str) -> list[Notice]:
    """In a text that is Claude Code's own. Any other may quote these."""
    if text.startswith("<retrieval_status>"):
        return list(_polled(text))
    if text.startswith(("<agent-message", "<teammate-message", "Another Claude session")):
        return [*_hand_backs(text), *_failed_teammates(text)]
    return list(_notifications(text))


def _notifications(text: str) -> Iterator[Notice]:
    position = 0
    while opening := _OPENING.search(text, position):
        closing = f"</{opening[1]}-notification>"
        start, end = opening.end(), _find(text, closing, opening.end())
        head, result = text[start:end], ""
        # Before results were escaped, one could quote a notification.
        if (opens := text.find("<result>", start, end)) >= 0:
            closes = _find(text, "</result>", opens)
            end = _find(text, closing, closes)
            closes = max(closes, text.rfind("</result>", closes, end))
            head, result = text[start:opens] + text[closes:end], text[opens + len("<result>") : closes]
        position = end
        if word := _ENDS.get(tag(head, "status")):
            tasks, summary = _TASK.findall(head), _unescaped(tag(head, "summary"))
            word = _meant(word, len(tasks), summary, tag(head, "note"))
            yield Notice(
                tasks=tasks, word=word, summary=summary, result=bare_result(_unescaped(result)), identity=head.strip()
            )


def _meant(word: Word, tasks: int, summary: str, note: str) -> Word:
    """The status is `completed` for any agent that stops by itself, so the rest is in Claude Code's own words."""
    before, _, quoted = summary.partition('"')
    own_words = f"{before} {quoted.rpartition(chr(34))[2]}"
    if word == "completed":
        return "cut-off" if turn_limit(own_words) else "paused" if "own background work" in own_words else word
    return "orphaned" if (tasks > 1 and word == "stopped") or _EARLIER_PROCESS.search(f"{own_words} {note}") else word


def _hand_backs(text: str) -> Iterator[Notice]:
    for sender, body in _HAND_BACK.findall(text):
        if "[Subagent hand-back]" in body:
            yield Notice(tasks=[sender], word="reported", result=bare_result(body))


def _failed_teammates(text: str) -> Iterator[Notice]:
    for name, body in _IDLE.findall(text):
        try:
            message = orjson.loads(body)
        except ValueError:
            continue
        if message.get("type") == "idle_notification" and message.get("idleReason") == "failed":
            yield Notice(tasks=[name], word="failed", summary=str(message.get("failureReason") or ""), identity=body)


def _polled(text: str) -> Iterator[Notice]:
    head, _, output = text.partition("<output>")
    if word := _ENDS.get(tag(head, "status")):
        yield Notice(tasks=[tag(head, "task_id")], word=word, result=output.rpartition("</output>")[0].strip())


def _find(text: str, wanted: str, start: int) -> int:
    return len(text) if (place := text.find(wanted, start)) < 0 else place


def _unescaped(text: str) -> str:
    if "&" in text:
        for entity, character in (("&lt;", "<"), ("&gt;", ">"), ("&quot;", '"'), ("&apos;", "'"), ("&amp;", "&")):
            text = text.replace(entity, character)
    return text
