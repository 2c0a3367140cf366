"""Records to events: one file's rows, sorted by the agent that they belong to."""

from __future__ import annotations

from agenttop.claude.events import Event, Fact
from agenttop.claude.locate import agent_of
from agenttop.claude.rows import Stream
from agenttop.claude.tail import Tail
from agenttop.claude.values import Json, as_dict, as_str, as_strings, as_time
from agenttop.model.agent import MAIN, Ref


class Transcript:
    def __init__(self, path: str) -> None:
        self.path = path
        self.owner = agent_of(path)
        self.tail = Tail(path)
        self.own = Stream(path)
        self.streams = {self.owner: self.own}
        self.opened_at: float | None = None
        self.last_at = 0.0
        self.closed = False  # The last thing written is Claude Code's closing total.
        self._at = 0.0
        self._seen: set[int] = set()
        self._chains: dict[str, Stream] = {}
        self._cwd = self._version = ""
        self._listed: dict[str, bool] = {}

    def read(self, max_bytes: float = float("inf")) -> None:
        """Raises OSError or Rewritten."""
        for offset, row in self.tail.read(max_bytes):
            if (at := as_time(row.get("timestamp"))) is not None:
                self._at = at
                if at > self.last_at:
                    self.opened_at = self.opened_at or at
                    self.last_at, self.closed = at, False
            in_chain = row.get("isSidechain") is True and self.owner == MAIN
            self._take(offset, row, self._chain_of(row) if in_chain else self.own)

    def _chain_of(self, row: Json) -> Stream:
        """1.0.x keeps subagents in the main file, as chains of rows."""
        uuid = as_str(row.get("uuid"))
        stream = self._chains.get(as_str(row.get("parentUuid")))
        if stream is None and row.get("parentUuid") and not row.get("agentId"):
            stream = self._chains.get("latest")  # Its parent row was damaged.
        if stream is None:
            stream = self._stream(as_str(row.get("agentId")) or uuid or "sidechain")
        self._chains[uuid] = self._chains["latest"] = stream
        return stream

    def _stream(self, agent: str) -> Stream:
        if agent not in self.streams:
            self.streams[agent] = Stream(self.path)
        return self.streams[agent]

    def _take(self, offset: int, row: Json, stream: Stream) -> None:
        kind, at = row.get("type"), self._at
        if kind == "assistant":
            stream.assistant(at, offset, row, repeated=self._repeats(row))
        elif kind == "user":
            if not self._repeats(row):
                stream.user(at, offset, row)
            if stream is self.own:
                self._note_place(row)
        elif self._repeats(row):
            return
        elif kind == "attachment":
            self._attachment(offset, as_dict(row.get("attachment")), stream)
        elif kind == "queue-operation" and row.get("operation") == "enqueue":
            stream.notifications(at, offset, as_str(row.get("content")), queued=True)
        elif kind == "progress":
            self._progress(offset, row)
        elif kind == "fork-context-ref":
            stream.replaying = True
        elif (fact := self._fact(offset, row)) is not None:
            stream.events.append(fact)

    def _repeats(self, row: Json) -> bool:
        uuid = row.get("uuid")
        if type(uuid) is not str or not uuid:
            return False
        known = len(self._seen)
        self._seen.add(hash(uuid))
        return len(self._seen) == known

    def _note_place(self, row: Json) -> None:
        if not self._cwd and (cwd := as_str(row.get("cwd"))):
            self._cwd = cwd
            self.own.events.append(Fact(self._at, "cwd", cwd))
        if (version := row.get("version")) != self._version and type(version) is str:
            self._version = version
            self.own.events.append(Fact(self._at, "version", version))

    def _attachment(self, offset: int, attachment: Json, stream: Stream) -> None:
        match attachment.get("type"):
            case "queued_command":
                stream.queued_command(self._at, offset, attachment.get("prompt"))
            case "agent_listing_delta":
                built_in = set(as_strings(attachment.get("builtInTypes")))
                self._listed |= {name: name in built_in for name in as_strings(attachment.get("addedTypes"))}
                for name in as_strings(attachment.get("removedTypes")):
                    self._listed.pop(name, None)
                stream.events.append(Fact(self._at, "listed", tuple(self._listed.items())))
            case "session_context":
                stream.events.append(Fact(self._at, "context"))
            case "instructions" if attachment.get("files"):
                stream.events.append(Fact(self._at, "instructions"))

    def _progress(self, offset: int, row: Json) -> None:
        data = as_dict(row.get("data"))
        inner, agent = as_dict(data.get("message")), as_str(data.get("agentId"))
        if data.get("type") != "agent_progress" or agent in ("", MAIN, self.owner):
            return
        stream = self._stream(agent)
        if not stream.relayed:
            stream.relayed = True
            stream.events.append(Fact(self._at, "call", as_str(row.get("parentToolUseID"))))
        if inner.get("type") in ("user", "assistant"):
            self._take(offset, inner, stream)

    def _fact(self, offset: int, row: Json) -> Event | None:
        match row:
            case {"type": "system", "subtype": "turn_duration"}:
                return Fact(self._at, "turn-ended")
            case {"type": "agent-setting", "agentSetting": str(name)}:
                return Fact(self._at, "type", name)
            case {"type": "custom-title", "customTitle": str(title)}:
                return Fact(self._at, "title", (title, Ref(self.path, offset, 0, "text", len(title))))
            case {"type": "ai-title", "aiTitle": str(title)}:
                return Fact(self._at, "ai-title", (title, Ref(self.path, offset, 0, "text", len(title))))
            case {"type": "cost-state"}:
                self.closed = True
                cost = row.get("totalCostUSD")
                return Fact(self.last_at, "cost", float(cost) if isinstance(cost, int | float) else None)
        return None
