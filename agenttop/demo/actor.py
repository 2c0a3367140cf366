"""An actor simulates one agent. Each has its own clock, so siblings that are scripted in turn run side by side."""

from __future__ import annotations

from collections.abc import Hashable
from datetime import UTC, datetime
from typing import Any

from agenttop.demo import notices
from agenttop.demo.script import Script
from agenttop.demo.setup import CHARACTERS_A_TOKEN

OPUS = "claude-opus-5-6"
SONNET = "claude-sonnet-5-6"
HAIKU = "claude-haiku-5-5"
_UNRECORDED_SETUP_TOKENS = 11_000
_CALLS = "model-calls"


class Actor:
    """Each method adds to the script the rows that Claude Code writes for one thing that an agent does."""

    def __init__(
        self, script: Script, model: str = OPUS, parent: Actor | None = None, agent_type: str = "main"
    ) -> None:
        self.script = script
        self.model = model
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.now: float = parent.now if parent else script.start
        self.id = script.new_id("a", 16) if parent else "main"
        self.path = script.transcript
        if parent:
            self.path = self.path.with_suffix("") / "subagents" / f"agent-{self.id}.jsonl"
        self.call_id = ""
        self.description = ""
        self.last_word = ""
        self.background = False
        self.handed_back = False
        self.outcome = "completed"
        self.think_seconds = 1.0
        self._last_row: str | None = None
        self._lifetime = "5m" if parent else "1h"
        self._setup = script.setups.get(agent_type)
        self._shared: list[tuple[Hashable, int]] = []  # Starts of its prompt that other agents may send too.
        self._context = 0 if self._setup else _UNRECORDED_SETUP_TOKENS
        self._response: dict[str, Any] | None = None
        self._conversation = object()  # Its name in the cache.

    @classmethod
    def main(cls, script: Script, prompt: str, model: str = OPUS) -> Actor:
        """Start a main conversation with its first prompt."""
        actor = cls(script, model)
        actor.hear(prompt)
        return actor

    @property
    def result(self) -> str:
        """Return what its parent's tool result or notification holds."""
        return notices.DELIVERED if self.handed_back else self.last_word

    def row(self, kind: str, **fields: Any) -> None:
        row = self._stamped(kind) | fields
        self._last_row = row["uuid"]
        self.script.append(self.now, self.path, row)

    def wait(self, seconds: float) -> Actor:
        self.now += seconds
        return self

    def hear(self, text: str) -> None:
        """Receive a message from the user or the parent."""
        self._input(text, len(text))

    def say(self, text: str) -> Actor:
        """Say something on the way to a tool call."""
        self._reply({"type": "text", "text": text}, "tool_use")
        return self

    def answer(self, text: str) -> Actor:
        """End the turn with an answer."""
        self._response = None
        self.last_word = text
        self._reply({"type": "text", "text": text}, "end_turn")
        return self

    def hand_back(self, text: str) -> Actor:
        """Answer as a subagent does in auto mode."""
        self._response = None
        self.last_word = text
        self.handed_back = True
        self.finish(self.begin("SubagentHandback", message=text), "Report delivered.", toolEndsTurn=True)
        return self

    def begin(self, tool: str, **arguments: Any) -> str:
        """Call a tool, and return the id that `finish` takes."""
        call = self.script.new_id("toolu_")
        self._reply({"type": "tool_use", "id": call, "name": tool, "input": arguments}, "tool_use")
        return call

    def finish(self, call: str, output: str, error: bool = False, **fields: Any) -> None:
        block = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": error}
        self._input([block], len(output), **fields)

    def use(self, tool: str, output: str = "ok", seconds: float = 0.2, error: bool = False, **arguments: Any) -> Actor:
        """Call a tool, wait, and take its result."""
        call = self.begin(tool, **arguments)
        self.wait(seconds).finish(call, output, error)
        return self

    def spawn(
        self, agent_type: str, description: str, prompt: str, model: str = SONNET, background: bool = False, **more: Any
    ) -> Actor:
        """Start a subagent, and return it. `collect` takes its result."""
        call = self.begin("Agent", description=description, prompt=prompt, subagent_type=agent_type, **more)
        child = Actor(self.script, model, self, agent_type)
        child.call_id = call
        child.description = description
        child.background = background
        child.think_seconds = self.think_seconds
        sidecar = {
            "agentType": agent_type,
            "description": description,
            "toolUseId": call,
            **({"parentAgentId": self.id} if self.parent else {}),
            "spawnDepth": child.depth,
            "requestShape": "background" if background else "foreground",
            "model": model,
        }
        self.script.replace(self.now, child.path.with_suffix(".meta.json"), sidecar)
        child.hear(prompt)
        if background:
            response = self._response
            receipt = {"status": "async_launched", "agentId": child.id}
            self.finish(call, f"Async agent launched successfully.\nagentId: {child.id}", toolUseResult=receipt)
            self._response = response
        return child

    def be_refused(self, agent_type: str, description: str, prompt: str, error: str) -> None:
        self.use(
            "Agent", error, seconds=0.01, error=True, description=description, prompt=prompt, subagent_type=agent_type
        )

    def fail(self, error: str) -> Actor:
        self.outcome = "failed"
        self.last_word = error
        message = {"id": self.script.uuid(), "model": "<synthetic>", "content": [{"type": "text", "text": error}]}
        self.wait(self.think_seconds).row("assistant", message=message, isApiErrorMessage=True)
        return self

    def interrupt(self) -> Actor:
        self.outcome = "killed"
        self.hear("[Request interrupted by user]")
        return self

    def run_out_of_turns(self) -> Actor:
        """Stop at the turn limit. Its own file does not say so."""
        self.outcome = "cut-off"
        self.last_word = notices.OUT_OF_TURNS
        return self

    def be_halted(self, tool: str, reason: str, **arguments: Any) -> Actor:
        """A hook refuses the call, and stops it."""
        self.use(tool, f"PreToolUse:{tool} hook error: {reason}", error=True, **arguments)
        halt = {"type": "hook_stopped_continuation", "hookEvent": "PreToolUse", "message": reason}
        self.row("attachment", attachment=halt, rendered=[{"content": reason}])
        return self

    def compact(self, summary: str) -> Actor:
        """The call that writes the summary is no turn, and goes into a file of the session's."""
        usage = self._bill(len(summary) // CHARACTERS_A_TOKEN)
        path = self.script.model_calls
        sent = {
            "model": self.model,
            "from": {"runs": [self._agent_field(), {"agentId": _CALLS}]},
        }
        for half in ({"sent": sent}, {"came": {"requestId": self.script.new_id("req_"), "usage": usage}}):
            call = {"type": "model_call", "source": "compact", **half}
            row = self._stamped("attachment") | {"isSidechain": True, "agentId": _CALLS, "attachment": call}
            self.script.append(self.now, path, row)
        metadata = {
            "trigger": "manual",
            "preservedSegment": {"headUuid": self._last_row, "tailUuid": self._last_row},
            "preservedMessages": {"uuids": [self._last_row]},
        }
        self.wait(self.think_seconds).row("system", subtype="compact_boundary", compactMetadata=metadata)
        self._context = self._shared[-1][1] if self._shared else _UNRECORDED_SETUP_TOKENS
        self._conversation = object()
        self._input(summary, len(summary), isCompactSummary=True)
        return self

    def collect(self, *children: Actor) -> Actor:
        """Wait for the children, and take in how each ended."""
        for child in sorted(children, key=lambda child: child.now):
            self.now = max(self.now, child.now + 0.01)
            if child.handed_back:
                self.take_report(child)
            if child.background:
                self.notify(child)
            elif child.outcome in ("completed", "cut-off"):
                details = {"status": "completed", "agentId": child.id}
                self.finish(child.call_id, f"{child.result}\nagentId: {child.id}", toolUseResult=details)
            else:
                self.finish(child.call_id, f"Agent terminated early: {child.last_word}", error=True)
        return self

    def take_report(self, child: Actor) -> None:
        text = notices.report(child.id, child.last_word)
        if child.background:
            self._input(text, len(text), isMeta=True)
        else:
            self._context += len(text) // CHARACTERS_A_TOKEN
            self.row("attachment", attachment={"type": "queued_command", "prompt": text})

    def notify(self, child: Actor, unheard: bool = False) -> None:
        """If it is `unheard`, the model knew already: the row is only for the record, and starts no turn."""
        text = notices.notification(child.id, child.description, child.outcome, child.result)
        queued = {"type": "queue-operation", "operation": "enqueue", "timestamp": self._timestamp(), "content": text}
        self.script.append(self.now, self.script.transcript, queued)
        if unheard:
            self._input(text, 0, queueTranscriptOnly=True)
        else:
            self.hear(text)

    def close(self, reported_cost: float | None = None) -> None:
        """Claude Code exits."""
        self.script.append(self.now, self.path, {"type": "cost-state", "totalCostUSD": reported_cost})

    def _agent_field(self) -> dict[str, str]:
        """Return the field that marks a subagent's rows. The main conversation's rows have none."""
        return {"agentId": self.id} if self.parent else {}

    def _stamped(self, kind: str) -> dict[str, Any]:
        """Return the fields that every row of the conversation has."""
        return {
            "parentUuid": self._last_row,
            "isSidechain": self.parent is not None,
            **self._agent_field(),
            "type": kind,
            "uuid": self.script.uuid(),
            "timestamp": self._timestamp(),
            "cwd": str(self.script.project),
            "sessionId": self.script.session,
            "version": self.script.version,
        }

    def _input(self, content: Any, characters: int, **fields: Any) -> None:
        self._response = None
        self._context += characters // CHARACTERS_A_TOKEN
        self.row("user", message={"role": "user", "content": content}, **fields)

    def _reply(self, block: dict[str, Any], stop_reason: str) -> None:
        """Blocks with no input between them belong to one response."""
        if self._response is None:
            self._set_up()
            usage = self._bill(output=60 + len(str(block)) // 3 + self.script.random.randrange(300))
            self.now += self.think_seconds
            self._response = {
                "id": self.script.new_id("msg_"),
                "role": "assistant",
                "model": self.model,
                "usage": usage,
            }
        else:
            self.now += self.think_seconds / 4
        asked = {"promptCacheRequested": self._lifetime} if self._setup else {}
        self.row("assistant", message={**self._response, "content": [block], "stop_reason": stop_reason}, **asked)

    def _set_up(self) -> None:
        """Before the first request, record what Claude Code puts in it."""
        setup = self._setup
        if setup is None or self._shared:
            return
        tools = setup.tool_tokens
        preamble = setup.tool_tokens + setup.system_tokens
        self._shared = [((self.model, setup.tools), tools), ((self.model, setup.tools, setup.system), preamble)]
        self._context += preamble
        for attachment, text in setup.attachments(str(self.script.project)):
            self._context += len(text) // CHARACTERS_A_TOKEN
            self.row("attachment", attachment=attachment, rendered=[{"content": text}])
        head = {"type": "api-request-shape", "sessionId": self.script.session, "timestamp": self._timestamp()}
        self.script.append(self.now, self.path, head | self._agent_field() | setup.shape())

    def _bill(self, output: int) -> dict[str, Any]:
        """Send the prompt through the cache, and return the usage of that request."""
        starts = [*self._shared, ((self.model, self._conversation), self._context)]
        read = self.script.cache.send(self.now, self._lifetime, starts)
        written = self._context - read
        self._context += output
        return {
            "input_tokens": 0 if self._setup else self.script.random.randrange(3, 40),  # Rows explain every token.
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": read,
            "cache_creation": {f"ephemeral_{self._lifetime}_input_tokens": written},
            "output_tokens": output,
        }

    def _timestamp(self) -> str:
        return datetime.fromtimestamp(self.now, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
