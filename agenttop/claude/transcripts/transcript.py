"""One file's lines, decoded and sorted by the agent that they belong to."""

import re

from msgspec import Struct, field
from msgspec.structs import replace

from agenttop.claude.layout import MODEL_CALLS, name_in_pane, session_id
from agenttop.claude.transcripts import known_rows, user_rows
from agenttop.claude.transcripts.assistant_rows import assistant, particulars
from agenttop.claude.transcripts.billing import bill
from agenttop.claude.transcripts.framing import role_of
from agenttop.claude.transcripts.records import NAME_CHARS, Stream, StreamFacts, digest_of
from agenttop.claude.transcripts.repair import Bytes, decoded, records_on
from agenttop.claude.transcripts.rewinds import Rewinds
from agenttop.claude.transcripts.schema import ROW, Compaction, Message, Row, seconds_of
from agenttop.claude.transcripts.texts import text_in
from agenttop.model.agent import MAIN
from agenttop.model.entry import Entry
from agenttop.model.text import Ref

_NOTES = frozenset(
    {"queue-operation", "system", "cost-state", "custom-title", "ai-title", "agent-setting", "api-request-route"}
)
_SHAPE = b'{"type":"api-request-shape"'
_COPIES = (b'{"type":"api-request-blob"', b'{"type":"api-request"', _SHAPE)
_SHAPE_HASH = re.compile(rb'"shapeHash": ?"(\w+)"')
_NAME, _MOST_KINDS = re.compile(r"[\w.:-]{1,60}", re.ASCII), 50
_SNAPSHOT = b'"attachment":{"type":"prompt_snapshot"'
_WORTH_SKIPPING, _HEAD, _TAIL = 1000, 200, 600  # Bytes.
_BRACE = ord("}")


class Transcript(Struct, array_like=True, omit_defaults=True, gc=False, kw_only=True):
    """It holds all that the decoding needs to go on from where it is, in this process or another."""

    path: str
    owner: str
    streams: dict[str, Stream] = {}
    at: float = 0.0  # Of the latest row that has a time.
    opened_at: float = 0.0
    last_at: float = 0.0
    closed: bool = False  # The last thing written is Claude Code's closing total.
    seen: dict[str, int] = {}  # Each row's uuid, with its offset.
    unknown: dict[str, int] = {}  # By kind.
    # A row's uuid to its agent, and for a call that is no turn its model and purpose.
    chains: dict[str, tuple[str, str, str]] = {}
    rewinds: Rewinds = field(default_factory=Rewinds)

    def stream(self, agent: str) -> Stream:
        if agent not in self.streams:
            self.streams[agent] = Stream(path=self.path, agent=agent, facts=StreamFacts())
        return self.streams[agent]

    def teammates(self) -> dict[str, float]:
        """Those that it started in panes of their own, with when."""
        outcomes = reversed(self.stream(self.owner).outcomes.values())
        return {each.agent: each.at for each in outcomes if each.state == "teammate" and name_in_pane(each.agent)}

    def take(self, data: bytes, end: int, base: int) -> int:
        """The lines in `data[:end]`, which lies at `base` in the file. Returns how many were damaged."""
        view, find, decode, own = memoryview(data), data.find, ROW.decode, self.stream(self.owner)
        take = self._model_call if self.path.endswith(MODEL_CALLS) else self._row
        start = damaged = 0
        while start < end:
            stop = find(b"\n", start, end)
            if stop < 0:
                stop = end
            length = stop - start
            # Second copies of text are nearly half the bytes. The end shows that no other row follows a cut one.
            if length > _WORTH_SKIPPING and data[stop - 1] == _BRACE:
                if data.startswith(_COPIES, start):
                    if find(b'"sessionId":"', stop - _TAIL, stop) < 0:
                        if data.startswith(_SHAPE, start):
                            self._tools(own, view[start:stop], base + start, length)
                        start = stop + 1
                        continue
                elif find(_SNAPSHOT, start, start + _HEAD) > 0 and find(b'"type":"attachment"', stop - _TAIL, stop) > 0:
                    start = stop + 1
                    continue
            line = view[start:stop]
            try:
                row = decode(line)
            except (ValueError, RecursionError):
                spans, lost = records_on(bytes(line))
                for first, last in spans:
                    if mended := decoded(line[first:last], ROW):
                        take(own, mended, line[first:last], base + start + first, last - first)
                    lost |= mended is None
                damaged += lost
            else:
                take(own, row, line, base + start, length)
            start = stop + 1
        return damaged

    def _row(self, stream: Stream, row: Row, line: Bytes, offset: int, length: int, relayed: bool = False) -> None:
        kind, uuid, attached = row.type, row.uuid, row.attachment
        is_timed = not relayed and (row.message is not None or not _is_copy(row))
        if is_timed and (at := seconds_of(row.timestamp)):
            self.at = at
            if at > self.last_at:
                self.opened_at, self.last_at, self.closed = self.opened_at or at, at, False
        else:
            at = self.at
        if row.is_sidechain and self.owner == MAIN and not relayed:
            stream = self._chain_of(line)
        if not (repeated := uuid in self.seen) and uuid:
            self.seen[uuid] = offset
        if kind == "assistant":
            assistant(stream, row, line, at, offset, length, repeated)
            if stream.facts.version is None and self.owner != MAIN:  # A file of 2.0.x can lack its prompt.
                stream.facts.cwd, stream.facts.version = stream.facts.cwd or row.cwd or None, row.version or None
        elif repeated:
            return
        elif kind == "user":
            if stream.agent == MAIN and _is_typed(row):
                self.rewinds.take_prompt(stream, line, at, offset)
            user_rows.user(stream, row, at, offset, length)
            facts = stream.facts
            if facts.cwd is None and row.cwd:
                facts.cwd, facts.forked = row.cwd, self.owner == MAIN and bool(particulars(line).forked_from)
            facts.version = row.version or facts.version
        elif attached:
            if attached.type not in known_rows.ATTACHMENTS:
                self._count(f"attachment:{attached.type}")
            user_rows.attachment(stream, attached, len(row.rendered), at, offset, length)
        elif kind in _NOTES:
            self._note(stream, line, Entry(kind="aside", at=at, offset=offset, length=length))
        elif kind == "progress":
            self._progress(row, line, offset, length)
        elif kind == "api-request-shape":
            self._tools(stream, line, offset, length)
        elif kind == "file-history-snapshot":
            self.rewinds.take_snapshot(stream, line, at, offset)
        elif kind == "fork-context-ref":
            stream.replaying = True
        elif kind not in known_rows.ROWS:
            self._count(kind)

    def _count(self, kind: str) -> None:
        """It goes into bug reports, so it must be a name and not a text."""
        is_name = _NAME.fullmatch(kind) and (kind in self.unknown or len(self.unknown) < _MOST_KINDS)
        kind = kind if is_name else "(other)"
        self.unknown[kind] = self.unknown.get(kind, 0) + 1

    def _tools(self, stream: Stream, line: Bytes, offset: int, length: int) -> None:
        digest = digest_of(named[1]) if (named := _SHAPE_HASH.search(memoryview(line))) else 0
        stream.entries.append(Entry(kind="tools", at=self.at, offset=offset, length=length, size=length, digest=digest))

    def _note(self, stream: Stream, line: Bytes, place: Entry) -> None:
        row, facts = particulars(line), stream.facts
        if row.type == "queue-operation":
            if row.operation == "enqueue" and role_of(text := text_in(row.content)) == "notice":
                user_rows.notices(stream, place, text, "queued")
        elif row.subtype == "turn_duration":
            stream.entries.append(replace(place, kind="turn-end"))
        elif row.subtype == "compact_boundary":
            self._compaction(stream, row.compact_metadata or Compaction(), place)
        elif row.type == "cost-state":
            self.closed, facts.cost, facts.cost_since = True, row.total_cost, (row.start_time or 0) / 1000
            stream.entries.append(Entry(kind="exit", at=self.last_at, offset=place.offset, length=place.length))
        elif row.type.endswith("-title") and row.session_id in (None, session_id(self.path)):
            title = Ref(path=self.path, offset=place.offset, length=place.length, part="title")
            facts.title = title if row.custom_title is not None else facts.title
            facts.ai_title = title if row.ai_title is not None else facts.ai_title
        else:
            facts.type, facts.credential = row.agent_setting or facts.type, row.credential or facts.credential

    def _compaction(self, stream: Stream, compaction: Compaction, place: Entry) -> None:
        offsets = [self.seen[uuid] for uuid in compaction.kept_rows if uuid in self.seen]
        kept = (min(offsets), max(offsets)) if offsets else None
        stream.entries.append(replace(place, kind="compaction", kept=kept))
        if compaction.trigger == "manual":
            stream.entries.append(replace(place, kind="turn-end"))

    def _chain_of(self, line: Bytes) -> Stream:
        """1.0.x keeps subagents in the main file, as chains of rows."""
        row = particulars(line)
        link = self.chains.get(row.parent_uuid or "")
        if link is None and row.parent_uuid and not row.agent_id:
            link = self.chains.get("latest")  # Its parent row was damaged.
        self.chains[row.uuid] = self.chains["latest"] = link = link or (row.agent_id or row.uuid or "sidechain", "", "")
        return self.stream(link[0])

    def _progress(self, row: Row, line: Bytes, offset: int, length: int) -> None:
        """Some releases relay a subagent's rows inside the parent's."""
        data = row.data
        if data is None or data.type != "agent_progress" or data.agent_id in ("", MAIN, self.owner):
            return
        stream = self.stream(data.agent_id)
        if not stream.relayed:
            stream.relayed, stream.facts.call = True, particulars(line).parent_call or ""
        if (inner := decoded(data.message, ROW)) and inner.type in ("user", "assistant"):
            self._row(stream, inner, data.message, offset, length, relayed=True)

    def _model_call(self, _: Stream, row: Row, line: Bytes, offset: int, length: int) -> None:
        """A call that is no turn is a chain of rows: first what was sent, and last what came."""
        self.at = seconds_of(row.timestamp) or self.at
        self.last_at = max(self.last_at, self.at)
        link = self.chains.get(particulars(line).parent_uuid or "") or self.chains.get("latest", (MAIN, "", ""))
        if row.attachment and (sent := row.attachment.sent):
            agents = [rows.agent_id or MAIN for rows in sent.made_from.runs] if sent.made_from else []
            agent = [MAIN, *(each for each in agents if each != "model-calls")][-1]
            link = self.chains["latest"] = agent, sent.model, text_in(row.attachment.source)[:NAME_CHARS]
        self.chains[row.uuid] = link
        if (came := row.attachment and row.attachment.came) and came.usage:
            message = Message(model=link[1], usage=came.usage, stop_reason="end_turn")
            stream, key = self.stream(link[0]), f"{came.request_id}:{row.uuid}"
            bill(stream, key, message, self.at, role="aside")
            stream.requests[key] = replace(stream.requests[key], compacts="compact" in link[2])


def _is_typed(row: Row) -> bool:
    """Say whether a user row is a prompt or a command. Only those are points that `/rewind` goes back to."""
    if row.tool_use_result or row.is_meta or row.is_compact_summary or row.message is None:
        return False
    blocks = row.message.blocks
    if not blocks or blocks[0].type == "tool_result":
        return False
    return role_of(blocks[0].text) in ("message", "command")


def _is_copy(row: Row) -> bool:
    """One that was not skipped, being short or in another key order, must count for no more than one that was."""
    return row.attachment.type == "prompt_snapshot" if row.attachment else row.type.startswith("api-request")
