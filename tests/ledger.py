"""A bill to hold the profiler against. It shares no code with agenttop, and knows where each token came from.

The profiler works back from totals and characters. This works forward: it tokenises each piece of each prompt, looks
the prompt up in a prefix cache, and books every piece at the rate that it got.
"""

import heapq
import itertools
import json
import random
import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

from ledger_jobs import MODELS, TOOLS, DropFirstResult, SwitchModel, Task, prose

# Dollars for a million tokens.
RATES = {
    "opus": {"read": 0.2, "5m": 5, "1h": 8, "output": 20},
    "sonnet": {"read": 0.1, "5m": 2.5, "1h": 4, "output": 10},
    "haiku": {"read": 0.01, "5m": 0.125, "1h": 0.2, "output": 0.5},
}
SECONDS = {"5m": 300, "1h": 3600}
SESSION = "1ed9e400-0000-4000-8000-000000000001"

_TOKEN = re.compile(r" ?[A-Za-z]{1,8}| ?\d{1,2}|\s{1,8}|[^\w\s]{1,2}|.")


@cache
def count(text):
    """A word is cheap and a digit is dear: about 4.6 characters a token in prose, 2.6 in code and 1.7 in logs."""
    return len(_TOKEN.findall(text))


@cache
def wording(subject, words):
    return prose(random.Random(subject), words)


def definition_of(tool):
    options = {f"{tool.lower()}_{n}": {"type": "string", "description": wording(f"{tool}{n}", 14)} for n in range(4)}
    schema = {"type": "object", "properties": options}
    return {"name": tool, "description": wording(tool, TOOLS[tool]), "input_schema": schema}


@dataclass
class Piece:
    text: str
    cause: str
    call: str | None = None
    is_cache_point: bool = False
    was_sent: bool = False


class Ledger:
    """Bills a job. `dollars` is by agent's name, cause and call. `files` holds what Claude Code would write."""

    def __init__(self, job, kinds, project, start):
        self.kinds, self.project, self.now = kinds, project, start
        self.dollars, self.misses, self.files, self.spawn_calls = Counter(), [], {}, {}
        self._expiries, self._numbers, self._due = {}, itertools.count(), []
        self.resume(start, Conversation(self, job).run())
        while self._due:
            self.now, _, agent = heapq.heappop(self._due)
            if (seconds := next(agent, None)) is not None:
                self.resume(self.now + seconds, agent)

    @property
    def total(self):
        return self.dollars.total()

    def resume(self, at, agent):
        """An agent is a generator of the seconds that it waits. All share one clock, so the cache sees time's order."""
        heapq.heappush(self._due, (at, next(self._numbers), agent))

    def new_id(self, prefix):
        return f"{prefix}{next(self._numbers):016x}"

    def cached(self, model, pieces, ttl):
        """How many pieces are read from the cache. What is read or written lives on from now."""
        prefixes = list(itertools.accumulate((p.text for p in pieces), lambda *both: hash(both), initial=model))
        found = max((n for n, key in enumerate(prefixes) if self._expiries.get(key, 0) > self.now), default=0)
        for n in {found, len(pieces), *(n for n, piece in enumerate(pieces, 1) if piece.is_cache_point)} - {0}:
            self._expiries[prefixes[n]] = max(self._expiries.get(prefixes[n], 0), self.now + SECONDS[ttl])
        return found

    def write(self, config):
        folder = config / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.project))
        for name, rows in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


class Conversation:
    def __init__(self, ledger, task, parent=None, call=None):
        self.ledger, self.task, self.kind = ledger, task, ledger.kinds[task.kind]
        self.model = self.kind.model or parent.model
        self.depth = parent.depth + 1 if parent else 0
        self.id = ledger.new_id("a") if parent else None
        self.pieces, self.rows, self.last_row, self.ended = [], [], None, False
        self.dice = random.Random(task.name)
        stem = f"{SESSION}/subagents/agent-{self.id}" if parent else SESSION
        ledger.files[f"{stem}.jsonl"] = self.rows
        if parent:
            ledger.spawn_calls[task.name] = call
            sidecar = {"agentType": task.kind, "description": task.name, "toolUseId": call, "spawnDepth": self.depth}
            sidecar |= {"requestShape": "foreground", "model": MODELS[self.model], "modelNotNamed": True}
            ledger.files[f"{stem}.meta.json"] = [sidecar | ({"parentAgentId": parent.id} if parent.id else {})]

    def run(self):
        self.begin()
        for number, step in enumerate(self.task.steps):
            if isinstance(step, SwitchModel):
                self.model = step.model
            elif isinstance(step, DropFirstResult):
                first = next(piece for piece in self.pieces if piece.cause == "tool")
                first.text, first.was_sent = "[Cleared]", False
            elif isinstance(step, str):
                yield from self.respond([{"type": "text", "text": self.task.answer}])
                yield 40
                self.hear(step, Piece(step, "prompt"))
            else:
                yield from self.work(step)
            if not number and "Agent" in self.kind.tools:
                self.attach({"type": "agent_listing_delta", "isInitial": True}, wording("types", 300))
        yield from self.respond([{"type": "text", "text": self.task.answer}])
        self.ended = True

    def begin(self):
        tools, system = [definition_of(tool) for tool in self.kind.tools], wording(self.task.kind, 380)
        self.pieces += [Piece(text, "setup", is_cache_point=True) for text in (json.dumps(tools), system)]
        self.hear(self.task.prompt, Piece(self.task.prompt, "prompt"))
        self.attach({"type": "environment"}, f"<env>\ncwd: /srv/rail\nos: linux 6.1.0\n{wording('place', 90)}\n</env>")
        if "Skill" in self.kind.tools:
            self.attach({"type": "skill_listing", "isInitial": True}, wording("skills", 1000))
        if not self.kind.omit_claude_md:
            rules = {"path": f"{self.ledger.project}/CLAUDE.md", "type": "Project", "content": wording("rules", 1900)}
            self.attach({"type": "instructions", "files": [rules]}, rules["content"])
        self.row("attachment", attachment={"type": "session_context", "context": {}})
        shape = {"system": [{"type": "text", "text": system}], "tools": tools}
        self.record("api-request-shape", shapeHash=f"{hash(json.dumps(shape)) % 2**64:064x}", shape=shape)

    def work(self, calls):
        """One response with calls, which all run at once. Each result is written when it comes."""
        pending = {self.ledger.new_id("toolu_"): call for call in calls}
        yield from self.respond([self.call_block(*each) for each in pending.items()])
        began = self.ledger.now
        children = {
            key: Conversation(self.ledger, call, self, key) for key, call in pending.items() if isinstance(call, Task)
        }
        for child in children.values():
            self.ledger.resume(began, child.run())
        while pending:
            yield 1
            for key, call in list(pending.items()):
                if key in children and children[key].ended:
                    details = {"status": "completed", "agentId": children[key].id}
                    self.result(key, f"{call.answer}\nagentId: {children[key].id}", "child", toolUseResult=details)
                elif key not in children and self.ledger.now >= began + call.seconds:
                    self.result(key, call.result, "tool")
                else:
                    continue
                del pending[key]

    def call_block(self, key, call):
        if isinstance(call, Task):
            name, given = "Agent", {"description": call.name, "prompt": call.prompt, "subagent_type": call.kind}
        else:
            subject = {"Bash": "command", "Grep": "pattern"}.get(call.tool, "file_path")
            name, given = call.tool, {subject: f"rail/{self.dice.getrandbits(24):x}"}
        assert name in self.kind.tools, f"{self.task.kind} has lost {name}, which it needs"
        return {"type": "tool_use", "id": key, "name": name, "input": given}

    def respond(self, blocks):
        """The thinking is billed and carried, but its text is in no file."""
        thought = prose(self.dice, self.dice.choice((0, 0, 60, 350)))
        output = Piece(thought + json.dumps([block.get("input") or block["text"] for block in blocks]), "output")
        usage = self.bill(output)
        self.record("api-request", id=self.ledger.new_id(""), params={"model": MODELS[self.model]})
        message = {"id": self.ledger.new_id("msg_"), "role": "assistant", "model": MODELS[self.model], "usage": usage}
        message["stop_reason"] = "tool_use" if "input" in blocks[0] else "end_turn"
        yield 2
        hidden = [{"type": "thinking", "thinking": "", "signature": "s" * len(thought)}] if thought else []
        for block in hidden + blocks:
            asked = {"requestedModel": MODELS[self.model], "promptCacheRequested": self.kind.ttl}
            self.row("assistant", message={**message, "content": [block]}, **asked)
        self.pieces.append(output)

    def bill(self, output):
        ledger, name, ttl, rates = self.ledger, self.task.name, self.kind.ttl, RATES[self.model]
        found, missed = ledger.cached(self.model, self.pieces, ttl), 0
        for number, piece in enumerate(self.pieces):
            rate = rates["read"] if number < found or piece.was_sent else rates[ttl]
            ledger.dollars[name, piece.cause, piece.call] += count(piece.text) * rate / 1e6
            if number >= found and piece.was_sent:
                missed += count(piece.text) * (rates[ttl] - rates["read"]) / 1e6
            piece.was_sent = True
        ledger.dollars[name, "output", None] += count(output.text) * rates["output"] / 1e6
        if missed:
            ledger.dollars[name, "cache-miss", None] += missed
            ledger.misses.append((name, missed))
        read, written = (sum(count(p.text) for p in part) for part in (self.pieces[:found], self.pieces[found:]))
        return {
            "input_tokens": 0,
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": read,
            "output_tokens": count(output.text),
            "cache_creation": {f"ephemeral_{each}_input_tokens": written * (each == ttl) for each in SECONDS},
        }

    def result(self, call, text, cause, **fields):
        block = {"tool_use_id": call, "type": "tool_result", "content": text}
        self.hear([block], Piece(text, cause, call if cause == "tool" else None), **fields)

    def hear(self, content, piece, **fields):
        self.pieces.append(piece)
        self.row("user", message={"role": "user", "content": content}, **fields)

    def attach(self, attachment, text):
        self.pieces.append(Piece(text, "setup"))
        self.row("attachment", attachment=attachment, rendered=[{"content": text}])

    def row(self, kind, **fields):
        head = {"parentUuid": self.last_row, "isSidechain": bool(self.id)}
        self.last_row = self.ledger.new_id("00000000-0000-4000-")
        self.record(kind, head, **fields, uuid=self.last_row, cwd=str(self.ledger.project))

    def record(self, kind, head=None, **fields):
        at = datetime.fromtimestamp(self.ledger.now, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        owner = {"sessionId": SESSION} | ({"agentId": self.id} if self.id else {})
        self.rows.append({**(head or {}), "type": kind, **owner, **fields, "timestamp": at, "version": "2.1.358"})
