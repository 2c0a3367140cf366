"""Records to events: one file's rows, sorted by the agent that they belong to."""

from __future__ import annotations

from agenttop.claude.layout import agent_of, session_id
from agenttop.claude.tail import Tail
from agenttop.claude.transcripts.billing import requests_of
from agenttop.claude.transcripts.events import Billed, Event, Fact
from agenttop.claude.transcripts.framing import OUT_OF_TURNS, role_of
from agenttop.claude.transcripts.rows import ERROR_CHARS, Stream, summary_of
from agenttop.claude.values import Json, as_dict, as_list, as_str, as_strings, as_time
from agenttop.model.agent import MAIN, Ref


class Transcript:
    def __init__(self, path: str, owner: str | None = None) -> None:
        self.path = path
        self.owner = owner or agent_of(path)
        self._calls: dict[str, tuple[str, str]] = {}  # A row of the calls that are no turn, to its agent and model.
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
            if self.path.endswith(".record"):
                self._model_call(row)
                continue
            if "forkedFrom" in row and offset == 0:
                self.own.events.append(Fact(self._at, "forked"))
            in_chain = row.get("isSidechain") is True and self.owner == MAIN
            self._take(offset, row, self._chain_of(row) if in_chain else self.own)

    def _model_call(self, row: Json) -> None:
        """A call is a chain of rows: what was sent, and last what came."""
        attachment, uuid = as_dict(row.get("attachment")), as_str(row.get("uuid"))
        call = self._calls.get(as_str(row.get("parentUuid"))) or self._calls.get("latest", (MAIN, "unknown"))
        if sent := as_dict(attachment.get("sent")):
            runs = (
                as_str(as_dict(run).get("agentId")) or MAIN for run in as_list(as_dict(sent.get("from")).get("runs"))
            )
            call = [MAIN, *(run for run in runs if run != "model-calls")][-1], as_str(sent.get("model")) or "unknown"
            self._calls["latest"] = call
        self._calls[uuid] = call
        came = as_dict(attachment.get("came"))
        if usage := as_dict(came.get("usage")):
            first, *extras = requests_of(f"{as_str(came.get('requestId'))}:{uuid}", call[1], self._at, usage)
            stream = self._stream(call[0])
            stream.events += [Billed(self._at, each, "end_turn") for each in (first._replace(role="aside"), *extras)]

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
        elif kind == "queue-operation":
            if row.get("operation") == "enqueue" and role_of(text := as_str(row.get("content"))) == "notification":
                stream.notices(at, offset, 0, text, "queued")
        elif kind == "system" and row.get("subtype") == "compact_boundary":
            stream.events.append(Fact(at, "compacted", at))
            if as_dict(row.get("compactMetadata")).get("trigger") == "manual":  # It is typed at the prompt.
                stream.events.append(Fact(at, "turn-ended"))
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
                stream.queued_command(self._at, offset, attachment)
            case "hook_stopped_continuation":
                said = summary_of(as_str(attachment.get("message")), ERROR_CHARS)
                stream.events.append(Fact(self._at, "halted", f"a hook stopped it: {said}".rstrip(": ")))
            case "max_turns_reached":
                stream.events.append(Fact(self._at, "halted", OUT_OF_TURNS))
            case "model" if model := as_str(as_dict(attachment.get("identity")).get("modelId")):
                stream.events.append(Fact(self._at, "model", model))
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
        is_ours = row.get("sessionId") in (None, session_id(self.path))
        match row:
            case {"type": "api-request-route", "credential": str(credential)}:
                return Fact(self._at, "credential", credential)
            case {"type": "system", "subtype": "turn_duration"}:
                return Fact(self._at, "turn-ended")
            case {"type": "agent-setting", "agentSetting": str(name)}:
                return Fact(self._at, "type", name)
            case {"type": "custom-title", "customTitle": str(title)} if is_ours:
                return Fact(self._at, "title", (title, Ref(self.path, offset, 0, "text", len(title))))
            case {"type": "ai-title", "aiTitle": str(title)} if is_ours:
                return Fact(self._at, "ai-title", (title, Ref(self.path, offset, 0, "text", len(title))))
            case {"type": "cost-state"}:
                self.closed = True
                cost = row.get("totalCostUSD")
                return Fact(self.last_at, "cost", float(cost) if isinstance(cost, int | float) else None)
        return None
