"""A user row or an attachment into entries: what an agent was told, given or handed back."""

from __future__ import annotations

from msgspec import Raw
from msgspec.structs import replace

from agenttop.claude.tools import AGENT_TOOLS, POLL_TOOLS, SENT_ATTACHMENTS
from agenttop.claude.transcripts import framing
from agenttop.claude.transcripts.notices import notices_in
from agenttop.claude.transcripts.records import Notified, Source, SpawnResult, State, Stream, digest_of
from agenttop.claude.transcripts.repair import decoded
from agenttop.claude.transcripts.schema import DETAILS, Attachment, Block, Origin, Row, SpawnDetails
from agenttop.claude.transcripts.shell_edits import changed_by_shell
from agenttop.claude.transcripts.texts import text_in
from agenttop.model.entry import Entry
from agenttop.model.guard import guard_arguments
from agenttop.model.paths import absolute

_NO_DETAILS = SpawnDetails()
_EMPTY = (b"[]", b"null")


def user(stream: Stream, row: Row, at: float, offset: int, length: int) -> None:
    if stream.gateway:
        stream.gateway = replace(stream.gateway, input_came=True)
    # After a command such as /context comes its output, which the model is not asked to answer.
    is_output = stream.after_command and row.is_meta
    stream.after_command = stream.replaying = False
    for index, block in enumerate(row.message.blocks if row.message else ()):
        if block.type == "tool_result":
            text = text_in(block.content) if block.is_error or block.tool_use_id in stream.awaited else ""
            entry = Entry(
                kind="result",
                at=at,
                offset=offset,
                length=length,
                size=len(block.content),
                block=index,
                call=block.tool_use_id,
                note=framing.kind_of_error(text) if block.is_error else "",
            )
            if entry.call in stream.open_shells:
                _shell_edits(stream, entry, block, row)
            stream.entries.append(entry)
            stream.input_at = at
            if entry.call in stream.awaited:
                awaited_result(stream, entry, text, row.tool_use_result)
            continue
        entry = Entry(kind="aside", at=at, offset=offset, length=length, size=len(block.text), block=index)
        if row.is_compact_summary and not index:
            stream.entries.append(replace(entry, kind="summary"))
        elif block.type != "text":
            stream.entries.append(replace(entry, note="media"))
        elif is_output or row.is_compact_summary:
            stream.entries.append(entry)
        elif row.queue_transcript_only and framing.role_of(block.text) == "notice":
            # The model was told along with the hand-back. This copy is never sent, and starts no turn.
            notices(stream, entry, block.text, "delivered")
        else:
            _said(stream, entry, block.text, row.origin, hidden=bool(row.is_meta))
    if row.tool_ends_turn:
        stream.entries.append(Entry(kind="turn-end", at=at, offset=offset, length=length))


def attachment(stream: Stream, attached: Attachment, size: int, at: float, offset: int, length: int) -> None:
    """`size` is that of what Claude Code made of it for the model."""
    kind, facts = attached.type, stream.facts
    entry = Entry(kind="setup", at=at, offset=offset, length=length, size=size, name=kind)
    if kind == "file" and attached.filename:
        entry = replace(entry, path=absolute(facts.cwd or "", attached.filename))
    # In auto mode each subagent is also shown what the user last typed, under the time at which that was.
    if kind == "queued_command" and not attached.forwarded_intent:
        text = text_in(attached.prompt)
        _said(stream, replace(entry, kind="aside", size=len(text), name=""), text, attached.origin, hidden=False)
    elif kind in ("hook_stopped_continuation", "max_turns_reached"):
        note = framing.OUT_OF_TURNS if kind == "max_turns_reached" else framing.BY_A_HOOK
        stream.entries.append(replace(entry, kind="halt", note=note))
    elif size or kind in SENT_ATTACHMENTS:
        stream.entries.append(entry)
    if kind == "session_context":
        facts.has_context = True
    elif kind == "instructions":
        facts.has_instructions |= bool(attached.files) and bytes(memoryview(attached.files)[:4]) not in _EMPTY
    elif kind == "hook_non_blocking_error" and text_in(attached.hook_event) == "PreToolUse":
        if guard_arguments(text_in(attached.command)) is not None:
            facts.guard_failed_at += (at,)
    elif kind == "model" and attached.identity:
        facts.model = attached.identity.model_id or facts.model
    elif kind == "agent_listing_delta":
        listed = (facts.listed or {}) | {name: name in attached.built_in_types for name in attached.added_types if name}
        facts.listed = {name: is_built_in for name, is_built_in in listed.items() if name not in attached.removed_types}


def _said(stream: Stream, entry: Entry, text: str, origin: Origin | None, hidden: bool) -> None:
    role = framing.role_of(text)
    stream.after_command = role == "command"
    if text.startswith(framing.FORK):
        stream.entries, stream.requests, stream.spawns, stream.outcomes, stream.notices = [], {}, {}, {}, []
        stream.billed = ""
    if role in ("message", "command"):
        if bare := framing.bare_message(text):
            note = "warm-up" if bare == framing.WARM_UP else "hidden" if hidden else ""
            entry = replace(entry, kind=role, size=len(bare), digest=digest_of(bare.encode()), note=note)
    elif role != "aside":
        entry = replace(entry, kind=role)
    elif text.startswith(framing.REMINDER):
        entry = replace(entry, note="reminder")
    stream.entries.append(entry)
    if entry.kind in ("message", "notice"):
        stream.input_at = entry.at
    if role == "notice":
        notices(stream, entry, text, "delivered", cut_off=bool(origin and origin.turn_limit))


def notices(stream: Stream, entry: Entry, text: str, source: Source, cut_off: bool = False) -> None:
    found, where = notices_in(text), entry.ref(stream.path, "notice")
    for item, notice in enumerate(found):
        stream.notices += [
            Notified(
                at=entry.at,
                task=task,
                word="cut-off" if cut_off and len(found) == 1 and notice.word == "completed" else notice.word,
                source=source,
                digest=digest_of(notice.identity.encode()),
                summary=replace(where, part="notice-summary", item=item) if notice.summary else None,
                result=replace(where, size=len(notice.result), item=item) if notice.result else None,
            )
            for task in notice.tasks
        ]


def _shell_edits(stream: Stream, result: Entry, block: Block, row: Row) -> None:
    """The marks come before the result, while their call is still open."""
    stream.open_shells.remove(result.call)
    for path in changed_by_shell(block.content, row.tool_use_result, row.cwd):
        stream.entries.append(replace(result, kind="shell-edit", size=0, note="", path=path))


def awaited_result(stream: Stream, entry: Entry, text: str, raw_details: Raw) -> None:
    """Note what the result of a spawn or a poll says."""
    tool = stream.awaited.pop(entry.call)
    if tool in POLL_TOOLS:
        if text.startswith("<retrieval_status>"):
            notices(stream, entry, text, "polled")
        return
    details = decoded(raw_details, DETAILS) or _NO_DETAILS
    output = entry.ref(stream.path, "output")
    if entry.note:
        result = output
    elif text.lstrip().startswith(framing.PERSISTED) and (whole := text_in(details.content)):
        result = replace(output, part="whole", size=len(whole))
    else:
        result = replace(output, part="hand-back", size=len(framing.bare_result(text)))
    stream.outcomes[entry.call] = SpawnResult(
        at=entry.at,
        state=_state(entry, text, details),
        agent=details.agent_id or (framing.agent_named_in(text) if tool in AGENT_TOOLS else ""),
        result=result,
        refusal=framing.refusal_in_our_words(text) if entry.note else "",
        run=details.run_id,
        task=details.task_id,
        remote=details.status == "remote_launched" or text.startswith(framing.REMOTE_RECEIPTS),
        workflow=replace(output, part="workflow") if details.workflow_name else None,
    )


def _state(entry: Entry, text: str, details: SpawnDetails) -> State:
    status = details.status
    if entry.note:
        return "cancelled" if entry.note == "cancelled" else "stopped" if framing.is_by_user(text) else "failed"
    if status == "teammate_spawned":
        return "teammate"
    if status.endswith("_launched") or details.is_async or (not status and framing.is_receipt(text)):
        return "launched"
    if (details.turn_limit and bytes(details.turn_limit) != b"null") or framing.was_cut_off(text):
        return "cut-off"
    return "completed" if status == "completed" or framing.HAND_BACK in text else "returned"
