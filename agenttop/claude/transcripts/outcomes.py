"""This module records what an agent is told of the agents that it started: by a result, a notification or a poll."""

from __future__ import annotations

from msgspec import Raw
from msgspec.structs import replace

from agenttop.claude.tools import AGENT_TOOLS, POLL_TOOLS
from agenttop.claude.transcripts import framing
from agenttop.claude.transcripts.notices import notices_in
from agenttop.claude.transcripts.records import Notified, Source, SpawnResult, State, Stream, digest_of
from agenttop.claude.transcripts.repair import decoded
from agenttop.claude.transcripts.schema import DETAILS, SpawnDetails
from agenttop.claude.transcripts.texts import text_in
from agenttop.model.entry import Entry
from agenttop.model.text import Ref

_NO_DETAILS = SpawnDetails()


def take_notices(stream: Stream, entry: Entry, text: str, source: Source, cut_off: bool = False) -> None:
    """Record the notices in a text. `cut_off` says that the row itself reports a turn limit."""
    notices = notices_in(text)
    ref = entry.ref(stream.path, "notice")
    for index, notice in enumerate(notices):
        word = notice.word
        if cut_off and len(notices) == 1 and word == "completed":
            word = "cut-off"
        digest = digest_of(notice.identity.encode())
        summary = replace(ref, part="notice-summary", item=index) if notice.summary else None
        result = replace(ref, size=len(notice.result), item=index) if notice.result else None
        for task in notice.tasks:
            stream.notices.append(
                Notified(
                    at=entry.at, task=task, word=word, source=source, digest=digest, summary=summary, result=result
                )
            )


def take_awaited_result(stream: Stream, entry: Entry, text: str, raw_details: Raw) -> None:
    """Record what the result of a spawn or a poll says."""
    tool = stream.awaited.pop(entry.call)
    if tool in POLL_TOOLS:
        if text.startswith("<retrieval_status>"):
            take_notices(stream, entry, text, "polled")
        return
    details = decoded(raw_details, DETAILS) or _NO_DETAILS
    output = entry.ref(stream.path, "output")
    agent = details.agent_id
    if not agent and tool in AGENT_TOOLS:
        agent = framing.agent_named_in(text)
    if entry.note:  # The result is an error.
        state = _state_after_error(entry.note, text)
        result = output
        refusal = framing.refusal_in_our_words(text)
    else:
        state = _state(text, details)
        result = _answer(output, text, details)
        refusal = ""
    stream.outcomes[entry.call] = SpawnResult(
        at=entry.at,
        state=state,
        agent=agent,
        result=result,
        refusal=refusal,
        run=details.run_id,
        task=details.task_id,
        remote=details.status == "remote_launched" or text.startswith(framing.REMOTE_RECEIPTS),
        workflow=replace(output, part="workflow") if details.workflow_name else None,
    )


def _answer(output: Ref, text: str, details: SpawnDetails) -> Ref:
    """Point at the agent's answer. Of a long one the result has only a preview, and the details have the whole."""
    if text.lstrip().startswith(framing.PERSISTED):
        whole = text_in(details.content)
        if whole:
            return replace(output, part="whole", size=len(whole))
    return replace(output, part="hand-back", size=len(framing.bare_result(text)))


def _state_after_error(error: str, text: str) -> State:
    if error == "cancelled":
        return "cancelled"
    if framing.is_by_user(text):
        return "stopped"
    return "failed"


def _state(text: str, details: SpawnDetails) -> State:
    status = details.status
    if status == "teammate_spawned":
        return "teammate"
    if status.endswith("_launched") or details.is_async or (not status and framing.is_receipt(text)):
        return "launched"
    if (details.turn_limit and bytes(details.turn_limit) != b"null") or framing.was_cut_off(text):
        return "cut-off"
    if status == "completed" or framing.HAND_BACK in text:
        return "completed"
    return "returned"
