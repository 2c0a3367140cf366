"""This module turns a user row or an attachment into entries for what an agent was told, given or handed back."""

from __future__ import annotations

from msgspec.structs import replace

from agenttop.claude.tools import SENT_ATTACHMENTS
from agenttop.claude.transcripts import framing
from agenttop.claude.transcripts.outcomes import take_awaited_result, take_notices
from agenttop.claude.transcripts.records import Stream, StreamFacts, digest_of
from agenttop.claude.transcripts.schema import Attachment, Block, Origin, Row
from agenttop.claude.transcripts.shell_edits import changed_by_shell
from agenttop.claude.transcripts.texts import text_in
from agenttop.model.entry import Entry
from agenttop.model.guard import guard_arguments
from agenttop.model.paths import absolute

_EMPTY = (b"[]", b"null")


def take_user_row(stream: Stream, row: Row, at: float, offset: int, length: int) -> None:
    """Add an entry for each block of a user row, which is a tool's result or something that the agent was told."""
    if stream.gateway:
        stream.gateway = replace(stream.gateway, input_came=True)
    # After a command such as /context comes its output, which the model is not asked to answer.
    is_command_output = stream.after_command and bool(row.is_meta)
    stream.after_command = False
    stream.replaying = False
    blocks = row.message.blocks if row.message else []
    for index, block in enumerate(blocks):
        if block.type == "tool_result":
            _take_result(stream, row, block, at, offset, length, index)
        else:
            entry = Entry(kind="aside", at=at, offset=offset, length=length, size=len(block.text), block=index)
            _take_content(stream, row, block, entry, is_command_output)
    if row.tool_ends_turn:
        stream.entries.append(Entry(kind="turn-end", at=at, offset=offset, length=length))


def _take_result(stream: Stream, row: Row, block: Block, at: float, offset: int, length: int, index: int) -> None:
    call = block.tool_use_id
    is_awaited = call in stream.awaited
    text = ""
    if block.is_error or is_awaited:  # Other results are only measured, which spares decoding them.
        text = text_in(block.content)
    error = framing.kind_of_error(text) if block.is_error else ""
    entry = Entry(
        kind="result", at=at, offset=offset, length=length, size=len(block.content), block=index, call=call, note=error
    )
    if call in stream.open_shells:
        _take_shell_edits(stream, entry, block, row)
    stream.entries.append(entry)
    stream.input_at = at
    if is_awaited:
        take_awaited_result(stream, entry, text, row.tool_use_result)


def _take_content(stream: Stream, row: Row, block: Block, aside: Entry, is_command_output: bool) -> None:
    """Take a block that is no result. It counts as an aside unless it turns out to be more."""
    if row.is_compact_summary and aside.block == 0:
        stream.entries.append(replace(aside, kind="summary"))
    elif block.type != "text":
        stream.entries.append(replace(aside, note="media"))
    elif is_command_output or row.is_compact_summary:
        stream.entries.append(aside)
    elif row.queue_transcript_only and framing.role_of(block.text) == "notice":
        # The model was told along with the hand-back. This copy is never sent, and starts no turn.
        take_notices(stream, aside, block.text, "delivered")
    else:
        _take_text(stream, aside, block.text, row.origin, hidden=bool(row.is_meta))


def take_attachment(stream: Stream, attachment: Attachment, size: int, at: float, offset: int, length: int) -> None:
    """Add an attachment's entry. `size` is that of the text that Claude Code made of it for the model."""
    kind = attachment.type
    entry = Entry(kind="setup", at=at, offset=offset, length=length, size=size, name=kind)
    if kind == "file" and attachment.filename:
        entry = replace(entry, path=absolute(stream.facts.cwd or "", attachment.filename))
    # In auto mode each subagent is also shown what the user last typed, under the time at which that was.
    if kind == "queued_command" and not attachment.forwarded_intent:
        text = text_in(attachment.prompt)
        aside = replace(entry, kind="aside", size=len(text), name="")
        _take_text(stream, aside, text, attachment.origin, hidden=False)
    elif kind == "hook_stopped_continuation":
        stream.entries.append(replace(entry, kind="halt", note=framing.BY_A_HOOK))
    elif kind == "max_turns_reached":
        stream.entries.append(replace(entry, kind="halt", note=framing.OUT_OF_TURNS))
    elif size or kind in SENT_ATTACHMENTS:
        stream.entries.append(entry)
    _learn_facts(stream.facts, attachment, at)


def _is_from_guard(attachment: Attachment) -> bool:
    """Say whether a hook's attachment is about the guard's run before a call."""
    return text_in(attachment.hook_event) == "PreToolUse" and guard_arguments(text_in(attachment.command)) is not None


def _learn_facts(facts: StreamFacts, attachment: Attachment, at: float) -> None:
    kind = attachment.type
    if kind == "session_context":
        facts.has_context = True
    elif kind == "instructions":
        if attachment.files and bytes(memoryview(attachment.files)[:4]) not in _EMPTY:
            facts.has_instructions = True
    elif kind == "hook_non_blocking_error" and _is_from_guard(attachment):
        facts.guard_failed_at += (at,)
    elif kind == "hook_success" and _is_from_guard(attachment):
        facts.guard_ran_at = at
    elif kind == "model" and attachment.identity:
        facts.model = attachment.identity.model_id or facts.model
    elif kind == "agent_listing_delta":
        facts.listed = _listed_types(facts.listed or {}, attachment)


def _listed_types(before: dict[str, bool], change: Attachment) -> dict[str, bool]:
    """Return the agent types on offer after a change, each with whether it is built in."""
    added = {name: name in change.built_in_types for name in change.added_types if name}
    return {name: is_built_in for name, is_built_in in (before | added).items() if name not in change.removed_types}


def _take_text(stream: Stream, aside: Entry, text: str, origin: Origin | None, hidden: bool) -> None:
    role = framing.role_of(text)
    stream.after_command = role == "command"
    if text.startswith(framing.FORK):
        _forget_parent_history(stream)
    entry = aside
    if role in ("message", "command"):
        message = framing.bare_message(text)
        if message:
            digest = digest_of(message.encode())
            entry = replace(aside, kind=role, size=len(message), digest=digest, note=_message_note(message, hidden))
    elif role != "aside":
        entry = replace(aside, kind=role)
    elif text.startswith(framing.REMINDER):
        entry = replace(aside, note="reminder")
    stream.entries.append(entry)
    if entry.kind in ("message", "notice"):
        stream.input_at = entry.at
    if role == "notice":
        take_notices(stream, entry, text, "delivered", cut_off=bool(origin and origin.turn_limit))


def _message_note(message: str, hidden: bool) -> str:
    if message == framing.WARM_UP:
        return "warm-up"
    return "hidden" if hidden else ""


def _forget_parent_history(stream: Stream) -> None:
    """Drop all that came before a fork's directive, because it was copied from the fork's parent."""
    stream.entries = []
    stream.requests = {}
    stream.spawns = {}
    stream.outcomes = {}
    stream.notices = []
    stream.billed = ""


def _take_shell_edits(stream: Stream, result: Entry, block: Block, row: Row) -> None:
    """Mark the files that a shell call changed. The marks precede the result, while the call is still open."""
    stream.open_shells.remove(result.call)
    for path in changed_by_shell(block.content, row.tool_use_result, row.cwd):
        stream.entries.append(replace(result, kind="shell-edit", size=0, note="", path=path))
