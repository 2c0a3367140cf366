"""This module decodes one file's lines, and sorts the rows by the agent that they belong to."""

import re
from collections.abc import Callable

from msgspec import Struct, field
from msgspec.structs import replace

from agenttop.claude.layout import MODEL_CALLS, name_in_pane, session_id
from agenttop.claude.transcripts import known_rows, user_rows
from agenttop.claude.transcripts.assistant_rows import rare_fields, take_assistant_row
from agenttop.claude.transcripts.billing import bill
from agenttop.claude.transcripts.framing import role_of
from agenttop.claude.transcripts.outcomes import take_notices
from agenttop.claude.transcripts.records import NAME_CHARS, Stream, StreamFacts, digest_of
from agenttop.claude.transcripts.repair import Bytes, decoded, records_on
from agenttop.claude.transcripts.rewinds import Rewinds
from agenttop.claude.transcripts.schema import ROW, Compaction, Message, ModelCallRequest, RareFields, Row, seconds_of
from agenttop.claude.transcripts.texts import text_in
from agenttop.model.agent import MAIN
from agenttop.model.entry import Entry
from agenttop.model.record import Record
from agenttop.model.text import Ref

_NOTES = frozenset(
    {"queue-operation", "system", "cost-state", "custom-title", "ai-title", "agent-setting", "api-request-route"}
)
_SHAPE = b'{"type":"api-request-shape"'
_COPIES = (b'{"type":"api-request-blob"', b'{"type":"api-request"', _SHAPE)
_SHAPE_HASH = re.compile(rb'"shapeHash": ?"(\w+)"')
_KIND_NAME = re.compile(r"[\w.:-]{1,60}", re.ASCII)
_SNAPSHOT = b'"attachment":{"type":"prompt_snapshot"'
_MAX_UNKNOWN_KINDS = 50
_MIN_SKIPPED_BYTES = 1000
_HEAD_BYTES = 200
_TAIL_BYTES = 600
_BRACE = ord("}")


class Chain(Record, frozen=True, kw_only=True):
    """A chain is a run of rows, each of which names the one before as its parent."""

    agent: str
    model: str = ""  # Only a model call that is no turn has a model and a purpose.
    purpose: str = ""


_MAIN_CHAIN = Chain(agent=MAIN)
_LATEST = "latest"  # The chain that was last added to has this key, beside the rows' uuids.


class Transcript(Struct, array_like=True, omit_defaults=True, gc=False, kw_only=True):
    """A transcript holds all that the decoding of a file needs to go on, in this process or another."""

    path: str
    owner: str
    streams: dict[str, Stream] = {}
    at: float = 0.0  # Of the latest row that has a time.
    opened_at: float = 0.0
    last_at: float = 0.0
    closed: bool = False  # Claude Code has written its closing total, and no work has begun since.
    seen: dict[str, int] = {}  # Each row's uuid, with its offset.
    unknown: dict[str, int] = {}  # By kind.
    chains: dict[str, Chain] = {}  # By a row's uuid.
    rewinds: Rewinds = field(default_factory=Rewinds)

    def stream(self, agent: str) -> Stream:
        """Return what this file holds of an agent, which is empty at first."""
        if agent not in self.streams:
            self.streams[agent] = Stream(path=self.path, agent=agent, facts=StreamFacts())
        return self.streams[agent]

    def teammates(self) -> dict[str, float]:
        """Return the teammates that this file's agent started in panes of their own, each with its first start."""
        started = {}
        for outcome in reversed(self.stream(self.owner).outcomes.values()):
            if outcome.state == "teammate" and name_in_pane(outcome.agent):
                started[outcome.agent] = outcome.at
        return started

    def take(self, data: bytes, end: int, base: int) -> int:
        """Read the lines in `data[:end]`, which lies at `base` in the file, and return how many were damaged."""
        view = memoryview(data)
        stream = self.stream(self.owner)
        take_row = self._take_model_call if self.path.endswith(MODEL_CALLS) else self._take_row
        damaged = 0
        stop = -1
        while stop + 1 < end:
            start = stop + 1
            stop = data.find(b"\n", start, end)
            if stop < 0:
                stop = end
            length = stop - start
            if length > _MIN_SKIPPED_BYTES and _is_whole_copy(data, start, stop):
                if data.startswith(_SHAPE, start):
                    self._take_tools(stream, view[start:stop], base + start, length)
                continue
            line = view[start:stop]
            try:
                row = ROW.decode(line)
            except (ValueError, RecursionError):
                if not self._salvage(take_row, line, base + start):
                    damaged += 1
            else:
                take_row(stream, row, line, base + start, length)
        return damaged

    def _salvage(self, take_row: Callable[[Stream, Row, Bytes, int, int], None], line: memoryview, offset: int) -> bool:
        """Take the rows that can be mended on a line that did not decode, and say whether that was all of it."""
        spans, is_damaged = records_on(bytes(line))
        for start, stop in spans:
            record = line[start:stop]
            row = decoded(record, ROW)
            if row is None:
                is_damaged = True
            else:
                take_row(self.stream(self.owner), row, record, offset + start, stop - start)
        return not is_damaged

    def _take_row(self, stream: Stream, row: Row, line: Bytes, offset: int, length: int, relayed: bool = False) -> None:
        """Add a row to its agent's stream. A relayed row is one that lay inside a `progress` row."""
        # This runs for every row, so the clock is kept here and the place is passed as plain numbers.
        if not relayed and (row.message is not None or not _is_copy(row)):
            self.at = seconds_of(row.timestamp) or self.at
            if self.at > self.last_at:
                self.opened_at = self.opened_at or self.at
                self.last_at = self.at
                self.closed = self.closed and _only_winds_up(row)
        if row.is_sidechain and self.owner == MAIN and not relayed:
            stream = self._sidechain_stream(line)
        repeated = row.uuid in self.seen
        if row.uuid and not repeated:
            self.seen[row.uuid] = offset

        if row.type == "assistant":
            take_assistant_row(stream, row, line, self.at, offset, length, repeated)
            if stream.facts.version is None and self.owner != MAIN:  # A file of 2.0.x can lack its prompt.
                stream.facts.cwd = stream.facts.cwd or row.cwd or None
                stream.facts.version = row.version or None
        elif repeated:
            return
        elif row.type == "user":
            self._take_user_row(stream, row, line, offset, length)
        else:
            self._take_other_row(stream, row, line, offset, length)

    def _take_user_row(self, stream: Stream, row: Row, line: Bytes, offset: int, length: int) -> None:
        if stream.agent == MAIN and _is_typed(row):
            self.rewinds.take_prompt(stream, line, self.at, offset)
        user_rows.take_user_row(stream, row, self.at, offset, length)
        facts = stream.facts
        if facts.cwd is None and row.cwd:
            facts.cwd = row.cwd
            facts.forked = self.owner == MAIN and bool(rare_fields(line).forked_from)
        facts.version = row.version or facts.version

    def _take_other_row(self, stream: Stream, row: Row, line: Bytes, offset: int, length: int) -> None:
        if row.attachment:
            if row.attachment.type not in known_rows.ATTACHMENTS:
                self._count_unknown(f"attachment:{row.attachment.type}")
            user_rows.take_attachment(stream, row.attachment, len(row.rendered), self.at, offset, length)
        elif row.type in _NOTES:
            self._take_note(stream, rare_fields(line), Entry(kind="aside", at=self.at, offset=offset, length=length))
        elif row.type == "progress":
            self._take_progress(row, line, offset, length)
        elif row.type == "api-request-shape":
            self._take_tools(stream, line, offset, length)
        elif row.type == "file-history-snapshot":
            self.rewinds.take_snapshot(stream, line, self.at, offset)
        elif row.type == "fork-context-ref":
            stream.replaying = True
        elif row.type not in known_rows.ROWS:
            self._count_unknown(row.type)

    def _count_unknown(self, kind: str) -> None:
        """Count a row of an unknown kind. The kind goes into bug reports, so it must be a name and not a text."""
        has_room = kind in self.unknown or len(self.unknown) < _MAX_UNKNOWN_KINDS
        if not (has_room and _KIND_NAME.fullmatch(kind)):
            kind = "(other)"
        self.unknown[kind] = self.unknown.get(kind, 0) + 1

    def _take_tools(self, stream: Stream, line: Bytes, offset: int, length: int) -> None:
        """Note where the system prompt and the tools are recorded, without decoding them."""
        shape_hash = _SHAPE_HASH.search(memoryview(line))
        digest = digest_of(shape_hash[1]) if shape_hash else 0
        stream.entries.append(Entry(kind="tools", at=self.at, offset=offset, length=length, size=length, digest=digest))

    def _take_note(self, stream: Stream, row: RareFields, place: Entry) -> None:
        """Take a row of Claude Code's own bookkeeping. `place` is a blank entry with the row's time and position."""
        facts = stream.facts
        if row.type == "queue-operation":
            if row.operation == "enqueue":
                text = text_in(row.content)
                if role_of(text) == "notice":
                    take_notices(stream, place, text, "queued")
        elif row.subtype == "turn_duration":
            stream.entries.append(replace(place, kind="turn-end"))
        elif row.subtype == "compact_boundary":
            self._take_compaction(stream, row.compact_metadata or Compaction(), place)
        elif row.type == "cost-state":
            self.closed = True
            facts.cost = row.total_cost
            facts.cost_since = (row.start_time or 0) / 1000
            stream.entries.append(replace(place, kind="exit", at=self.last_at))
        elif row.type.endswith("-title") and row.session_id in (None, session_id(self.path)):
            self._take_title(facts, row, place)
        else:
            facts.type = row.agent_setting or facts.type
            facts.credential = row.credential or facts.credential

    def _take_title(self, facts: StreamFacts, row: RareFields, place: Entry) -> None:
        title = Ref(path=self.path, offset=place.offset, length=place.length, part="title")
        if row.custom_title is not None:
            facts.title = title
        if row.ai_title is not None:
            facts.ai_title = title

    def _take_compaction(self, stream: Stream, compaction: Compaction, place: Entry) -> None:
        offsets = [self.seen[uuid] for uuid in compaction.kept_rows if uuid in self.seen]
        kept = (min(offsets), max(offsets)) if offsets else None
        stream.entries.append(replace(place, kind="compaction", name=compaction.trigger or "", kept=kept))
        if compaction.trigger == "manual":
            stream.entries.append(replace(place, kind="turn-end"))

    def _sidechain_stream(self, line: Bytes) -> Stream:
        """Return the stream of a subagent's row in the main file, where 1.0.x keeps subagents as chains of rows."""
        row = rare_fields(line)
        chain = self.chains.get(row.parent_uuid or "")
        if chain is None and row.parent_uuid and not row.agent_id:
            chain = self.chains.get(_LATEST)  # Its parent row was damaged.
        if chain is None:
            chain = Chain(agent=row.agent_id or row.uuid or "sidechain")
        self.chains[row.uuid] = chain
        self.chains[_LATEST] = chain
        return self.stream(chain.agent)

    def _take_progress(self, row: Row, line: Bytes, offset: int, length: int) -> None:
        """Take the subagent's row that some releases relay inside a row of its parent."""
        progress = row.data
        if progress is None or progress.type != "agent_progress" or progress.agent_id in ("", MAIN, self.owner):
            return
        stream = self.stream(progress.agent_id)
        if not stream.relayed:
            stream.relayed = True
            stream.facts.call = rare_fields(line).parent_call or ""
        inner = decoded(progress.message, ROW)
        if inner and inner.type in ("user", "assistant"):
            self._take_row(stream, inner, progress.message, offset, length, relayed=True)

    def _take_model_call(self, _: Stream, row: Row, line: Bytes, offset: int, length: int) -> None:
        """Take a row of a model call that is no turn. Its chain has first what was sent, and last what came back."""
        self.at = seconds_of(row.timestamp) or self.at
        self.last_at = max(self.last_at, self.at)
        attachment = row.attachment
        if attachment and attachment.sent:
            purpose = text_in(attachment.source)[:NAME_CHARS]
            chain = Chain(agent=_caller(attachment.sent), model=attachment.sent.model, purpose=purpose)
            self.chains[_LATEST] = chain
        else:
            parent = rare_fields(line).parent_uuid or ""
            chain = self.chains.get(parent) or self.chains.get(_LATEST, _MAIN_CHAIN)
        self.chains[row.uuid] = chain
        if attachment and attachment.came and attachment.came.usage:
            message = Message(model=chain.model, usage=attachment.came.usage, stop_reason="end_turn")
            stream = self.stream(chain.agent)
            key = f"{attachment.came.request_id}:{row.uuid}"
            bill(stream, key, message, self.at, role="aside")
            stream.requests[key] = replace(stream.requests[key], compacts="compact" in chain.purpose)


def _caller(request: ModelCallRequest) -> str:
    """Return the agent that a model call was made for, which is the last one whose rows went into it."""
    if request.made_from:
        for rows in reversed(request.made_from.runs):
            if rows.agent_id != "model-calls":
                return rows.agent_id or MAIN
    return MAIN


def _is_whole_copy(data: bytes, start: int, stop: int) -> bool:
    """Say whether a line holds only a second copy of text. Those are nearly half the bytes, so they are not decoded.

    The line's end shows that no other row follows a copy that was cut short.
    """
    if data[stop - 1] != _BRACE:
        return False
    if data.startswith(_COPIES, start):
        return data.find(b'"sessionId":"', stop - _TAIL_BYTES, stop) < 0
    if data.find(_SNAPSHOT, start, start + _HEAD_BYTES) > 0:
        return data.find(b'"type":"attachment"', stop - _TAIL_BYTES, stop) > 0
    return False


def _is_typed(row: Row) -> bool:
    """Say whether a user row is a prompt or a command. Only those are points that `/rewind` goes back to."""
    if row.tool_use_result or row.is_meta or row.is_compact_summary or row.message is None:
        return False
    blocks = row.message.blocks
    if not blocks or blocks[0].type == "tool_result":
        return False
    return role_of(blocks[0].text) in ("message", "command")


def _only_winds_up(row: Row) -> bool:
    """Say whether a row only reports cut-off work. On a signal, Claude Code writes those after its closing total."""
    if row.type != "user" or row.message is None or not row.message.blocks:
        return False
    first = row.message.blocks[0]
    return first.type == "tool_result" or role_of(first.text) == "interrupt"


def _is_copy(row: Row) -> bool:
    """Say whether a row is a second copy of text.

    One that was decoded, being short or in another key order, must count for no more than one that was skipped.
    """
    if row.attachment:
        return row.attachment.type == "prompt_snapshot"
    return row.type.startswith("api-request")
