"""This module parses the news of an agent's end: a notification, a hand-back, a teammate's failure or a poll."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

import orjson

from agenttop.claude.transcripts.framing import bare_result, has_our_notice, mentions_turn_limit, tag
from agenttop.model.order_words import REASON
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
    """A notice is what one such text says of the tasks that it names."""

    tasks: list[str]
    word: Word
    summary: str = ""
    result: str = ""
    identity: str = ""  # Equal in the copy that is queued and the one that is delivered.


def notices_in(text: str) -> list[Notice]:
    """Return the notices in a text, which must be Claude Code's own, since any other may quote them."""
    if text.startswith("<retrieval_status>"):
        return list(_polled(text))
    if text.startswith(("<agent-message", "<teammate-message", "Another Claude session")):
        return [*_hand_backs(text), *_failed_teammates(text)]
    return list(_notifications(text))


def _notifications(text: str) -> Iterator[Notice]:
    for head, result in _heads_and_results(text):
        word = _ENDS.get(tag(head, "status"))
        if word is None:
            continue
        tasks = _TASK.findall(head)
        summary = _unescaped(tag(head, "summary"))
        meant = _meant(word, len(tasks), summary, tag(head, "note"))
        if meant == "killed" and has_our_notice(result):
            summary = REASON  # Claude Code says that Claude stopped it, but our plugin did.
        yield Notice(
            tasks=tasks,
            word=meant,
            summary=summary,
            result=bare_result(_unescaped(result)),
            identity=head.strip(),
        )


def _heads_and_results(text: str) -> Iterator[tuple[str, str]]:
    """Split each notification into Claude Code's own tags and the agent's result."""
    end = 0
    while opening := _OPENING.search(text, end):
        closing = f"</{opening[1]}-notification>"
        start = opening.end()
        end = _find(text, closing, start)
        result_start = text.find("<result>", start, end)
        if result_start < 0:
            yield text[start:end], ""
            continue
        # Before results were escaped, one could quote a notification, with its closing tags.
        result_end = _find(text, "</result>", result_start)
        end = _find(text, closing, result_end)
        result_end = max(result_end, text.rfind("</result>", result_end, end))
        head = text[start:result_start] + text[result_end:end]
        yield head, text[result_start + len("<result>") : result_end]


def _meant(word: Word, task_count: int, summary: str, note: str) -> Word:
    """Return what a status means. It is `completed` for any agent that stops by itself, so the wording must tell."""
    # The summary quotes the agent's description, which may say anything.
    before, _, rest = summary.partition('"')
    after = rest.rpartition('"')[2]
    own_words = f"{before} {after}"
    if word == "completed":
        if mentions_turn_limit(own_words):
            return "cut-off"
        if "own background work" in own_words:
            return "paused"
        return word
    if (task_count > 1 and word == "stopped") or _EARLIER_PROCESS.search(f"{own_words} {note}"):
        return "orphaned"
    return word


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
    """Return where `wanted` next occurs, or the end of the text."""
    position = text.find(wanted, start)
    return len(text) if position < 0 else position


def _unescaped(text: str) -> str:
    if "&" in text:
        for entity, character in (("&lt;", "<"), ("&gt;", ">"), ("&quot;", '"'), ("&apos;", "'"), ("&amp;", "&")):
            text = text.replace(entity, character)
    return text
