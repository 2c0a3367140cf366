"""A full script also writes all that Claude Code 2.1.358 puts around the conversation: most of a real file's bytes.

The contract, the tests and the benchmarks use it. It lives here because the contract's isolation shows this folder.
"""

from __future__ import annotations

import base64
import random
import uuid
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from agenttop.demo.script import Script
from agenttop.demo.setup_text import Json, filler
from contract import full_setup
from contract.row_details import full_usage, in_full

_THINKING_SHARE = 0.25
_DEFERRED_TOOL = {"name": "Deferred", "description": "", "input_schema": {}, "defer_loading": True}
_BETAS = [f"simulated-feature-{number}-2026-01-01" for number in range(7)]


@dataclass
class _Conversation:
    """This records how far one transcript has come."""

    tools: list[Json]
    shape_hash: str
    last_row: str | None = None
    requests: int = 0
    request: str | None = None
    response: str = ""
    blocks: int = 0
    unsent: list[Json] = field(default_factory=list)


class FullScript(Script):
    """It has a random stream of its own, so a seed gives the same agents, ids and tokens as in a plain script."""

    @cached_property
    def _noise(self) -> random.Random:
        return random.Random(self.session)

    @cached_property
    def _conversations(self) -> dict[Path, _Conversation]:
        return {}

    def append(self, at: float, path: Path, row: Json) -> None:
        if row["type"] == "cost-state":
            row = {**row, "startTime": int(self.start * 1000)}
        if "uuid" not in row:  # Only the rows of the conversation have one.
            super().append(at, path, {**row, "sessionId": self.session})
            return
        for written in self._expand(path, in_full(row)):
            super().append(at, path, written)

    def _expand(self, path: Path, row: Json) -> list[Json]:
        """Return the rows that Claude Code writes where the plain script has this one."""
        if path not in self._conversations:
            count = self._noise.choice((1, 2, 7, 8)) if row["isSidechain"] else 10
            self._conversations[path] = _Conversation(full_setup.tools(count), self._hash())
        conversation = self._conversations[path]
        if row["type"] == "assistant" and "usage" in row["message"]:
            return self._response(conversation, row)
        if row["type"] != "user":
            return [self._linked(conversation, row, {}, {})]
        conversation.unsent.append(row["message"])
        before = {"promptId": self._uuid(), "type": "user", "message": row["message"], "rowSource": "recorded"}
        return [self._linked(conversation, row, before, {})]

    def _response(self, conversation: _Conversation, row: Json) -> list[Json]:
        rows = []
        message = row["message"]
        if message["id"] != conversation.response:
            rows += self._request(conversation, row)
            conversation.response = message["id"]
            conversation.blocks = 0
            if self._noise.random() < _THINKING_SHARE:
                signature = base64.b64encode(self._noise.randbytes(self._noise.randrange(600, 3600))).decode()
                thought = {"type": "thinking", "thinking": "", "signature": signature}
                rows.append(self._block(conversation, {**row, "uuid": self._uuid()}, [thought]))
        return [*rows, self._block(conversation, row, message["content"])]

    def _block(self, conversation: _Conversation, row: Json, content: list[Json]) -> Json:
        plain = row["message"]
        message = {
            "id": plain["id"],
            "type": "message",
            "role": "assistant",
            "model": plain["model"],
            "content": content,
            "stop_reason": plain["stop_reason"],
            "stop_sequence": None,
            "usage": full_usage(plain["usage"]),
            "stop_details": None,
        }
        before = {
            "message": message,
            "apiBlockIndex": conversation.blocks,
            "requestId": plain["id"].replace("msg_", "req_"),
            "requestRef": conversation.request,
            "requestedModel": plain["model"],
            "promptCacheRequested": "5m" if row["isSidechain"] else "1h",
        }
        conversation.blocks += 1
        return self._linked(
            conversation, row, before, {"effort": "medium", "perTurnEffort": "medium", "madeBy": "model"}
        )

    def _request(self, conversation: _Conversation, row: Json) -> list[Json]:
        """Return the rows between an input and its response."""
        rows = []
        if conversation.requests == 0:
            rows += self._setup(conversation, row)
        elif conversation.requests == 1:
            rows.append(self._attachment(conversation, row, full_setup.prompt_snapshot(conversation.tools), 0))
            rows += [self._blob(row, message) for message in conversation.unsent]
        options: Json = {
            "id": self._uuid(),
            "timestamp": row["timestamp"],
            "version": self.version,
            "querySource": "agent:custom" if row["isSidechain"] else "sdk",
            "shapeHash": conversation.shape_hash,
            "params": {
                "model": row["message"]["model"],
                "betas": _BETAS,
                "max_tokens": 128_000,
                "thinking": {"type": "adaptive", "display": "omitted"},
                "output_config": {"effort": "medium"},
            },
            "base": conversation.request,
            "keep": 2 * conversation.requests,
            "tail": [self._hash() for _ in range(3)],
            "cacheControl": [{"path": ["system", number], "value": {"type": "ephemeral"}} for number in range(3)],
            "requestDigest": self._hash(),
        }
        conversation.request = options["id"]
        conversation.requests = conversation.requests + 1
        conversation.unsent = []
        rows.append(self._record(row, "api-request", options))
        return rows if row["isSidechain"] else rows + self._bookkeeping(conversation)

    def _setup(self, conversation: _Conversation, row: Json) -> list[Json]:
        found = full_setup.attachments(
            row["cwd"], row["timestamp"][:10], row["message"]["model"], len(conversation.tools) > 2
        )
        system = [{"type": "text", "text": filler(size)} for size in (60, 1800)]
        shape = {
            "shapeHash": conversation.shape_hash,
            "timestamp": row["timestamp"],
            "version": self.version,
            "shape": {"system": system, "tools": [*conversation.tools, _DEFERRED_TOOL]},
        }
        reminders = [{"type": "text", "text": filler(size)} for _, size in found if size]
        return [
            *(self._attachment(conversation, row, attachment, size) for attachment, size in found),
            self._record(row, "api-request-shape", shape),
            *(self._blob(row, message) for message in conversation.unsent),
            self._blob(row, {"role": "system", "content": reminders}),
        ]

    def _bookkeeping(self, conversation: _Conversation) -> list[Json]:
        rows: list[Json] = [
            {"type": "last-prompt", "lastPrompt": filler(50), "leafUuid": conversation.last_row},
            {"type": "atis-latch", "atis": ""},
            {"type": "api-request-route", "provider": "firstParty", "credential": "key"},
            {"type": "tools-used", "tools": ["Agent", "Read"]},
        ]
        return [{**row, "sessionId": self.session} for row in rows]

    def _attachment(self, conversation: _Conversation, near: Json, attachment: Json, rendered: int) -> Json:
        row = {key: value for key, value in near.items() if key != "message"}
        role = "user" if attachment["type"] == "instructions" else "system"
        after = {"rendered": [{"content": filler(rendered)}], "renderedRole": role} if rendered else {}
        return self._linked(
            conversation, row | {"type": "attachment", "uuid": self._uuid()}, {"attachment": attachment}, after
        )

    def _blob(self, near: Json, message: Json) -> Json:
        return self._record(near, "api-request-blob", {"hash": self._hash(), "message": message})

    def _record(self, near: Json, kind: str, fields: Json) -> Json:
        return {"type": kind, "sessionId": self.session, **_only(near, "agentId"), **fields}

    def _linked(self, conversation: _Conversation, row: Json, before: Json, after: Json) -> Json:
        """Chain a row to the last, with its keys in Claude Code's order: `type` can come after a long message."""
        head = {"parentUuid": conversation.last_row, **_only(row, "isSidechain", "agentId"), **before}
        head |= _only(row, "type", "uuid", "timestamp") | after
        tail = {"userType": "external", "entrypoint": "cli", **_only(row, "cwd", "sessionId", "version")}
        rest = {key: value for key, value in row.items() if key not in head and key not in tail}
        conversation.last_row = row["uuid"]
        return {**head, **rest, **tail, "gitBranch": "main"}

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self._noise.getrandbits(128), version=4))

    def _hash(self) -> str:
        return self._noise.randbytes(32).hex()


def _only(row: Json, *keys: str) -> Json:
    return {key: row[key] for key in keys if key in row}
