"""`agenttop guard`, as Claude Code runs it before each spawn."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct, json

from agenttop.claude.tools import AGENT_TOOLS
from agenttop.claude.transcripts.repair import decoded
from agenttop.config import Config, ConfigError, load_config
from agenttop.folders import preferences_folder
from agenttop.hooks.count import admit
from agenttop.library.sessions import Library
from agenttop.model.agent import Agent
from agenttop.model.guard import Guard
from agenttop.model.session import Session
from agenttop.model.types import DEFAULT_TYPE
from agenttop.text.safe import one_line
from agenttop.world import World

MARK = "agenttop guard"
_INSTEAD = "Do this work yourself, and do not try another subagent."


class _Input(Struct):
    subagent_type: str | None = None


class Event(Struct):
    """What Claude Code gives a `PreToolUse` hook."""

    transcript_path: str = ""
    cwd: str = ""
    tool_name: str = "Agent"
    tool_use_id: str = ""
    tool_input: _Input | None = None
    agent_id: str = ""  # Empty in the main conversation.
    agent_type: str = ""


class _Spawn:
    """A spawn that is about to happen. Its session is read when a check first needs it."""

    def __init__(self, guard: Guard, event: Event, faults: list[str]) -> None:
        if not event.transcript_path:
            raise ValueError("the input has no transcript_path")
        self.event, self.faults = event, faults
        self._transcript = os.path.abspath(os.path.expanduser(event.transcript_path))
        projects = Path(self._transcript).parent.parent
        config = guard.config_dir or (str(projects.parent) if projects.name == "projects" else None)
        project = guard.project or os.environ.get("CLAUDE_PROJECT_DIR") or event.cwd
        try:
            options = load_config(preferences_folder())
        except ConfigError as error:
            options = Config()
            faults += [f"going on with list prices: {error}"] * (guard.max_cost is not None)
        self.library = Library(World.here(config, project, options))

    @cached_property
    def session(self) -> Session:
        return self.library.open_with_its_team(self._transcript)

    @property
    def caller(self) -> Agent | None:
        """None for the main conversation, and for a subagent that is not on disk yet."""
        agent = self.event.agent_id or self.library.heads.of(self._transcript).teammate
        return self.session.agents.get(agent) if agent else None


def main(arguments: Sequence[str]) -> None:
    """Prints a refusal, a message or nothing, and always returns: a fault here must not stop a session."""
    answer: dict[str, object] = {}
    faults: list[str] = []
    try:
        guard = Guard.parse(arguments)
        if sys.stdin.isatty():
            raise ValueError("it is a hook, and reads Claude Code's JSON; see `agenttop guard --help`")
        if reason := refusal(guard, sys.stdin.buffer.read(), faults):
            decision = {"permissionDecision": "deny", "permissionDecisionReason": f"{MARK}: {reason} {_INSTEAD}"}
            answer["hookSpecificOutput"] = {"hookEventName": "PreToolUse", **decision}
    except Exception as error:
        faults.append(f"letting the spawn through: {error or type(error).__name__}")
    if faults:
        # Claude Code shows the user nothing of a hook's standard error.
        answer["systemMessage"] = one_line(f"{MARK}: {'; '.join(dict.fromkeys(faults))}")
        print(answer["systemMessage"], file=sys.stderr)
    if answer:
        sys.stdout.buffer.write(json.encode(answer) + b"\n")


def refusal(guard: Guard, data: bytes, faults: list[str]) -> str | None:
    """What the user should hear of is added to `faults`."""
    if (event := decoded(data, json.Decoder(Event))) is None:
        raise ValueError("the input is not a JSON object")
    if event.tool_name not in AGENT_TOOLS:
        return None
    spawn = _Spawn(guard, event, faults)
    # One check that cannot be made does not cancel the others. The count comes last, since it admits the spawn.
    for check in (_off_the_list, _too_deep, _over_budget, _one_too_many):
        try:
            if reason := check(guard, spawn):
                return reason
        except Exception as error:
            faults.append(f"skipping a check, which lets the spawn through: {type(error).__name__}: {error}")
    return None


def _off_the_list(guard: Guard, spawn: _Spawn) -> str | None:
    event = spawn.event
    if not guard.allowlists or not event.agent_type:
        return None
    catalog = spawn.library.world.definitions().load()
    child = (event.tool_input and event.tool_input.subagent_type) or DEFAULT_TYPE
    caller = catalog.find(event.agent_type)
    # Of a teammate, Claude Code gives the name. Only the session tells its type, and the usual pass does not read that.
    if not (caller and caller.allows(child)) and spawn.caller and spawn.caller.kind == "teammate":
        caller = catalog.find(spawn.caller.type or "")
    if caller is None or caller.declared is None or caller.allows(child):
        return None
    return f"{caller.name} may spawn only {', '.join(caller.declared)}, not {child}."


def _too_deep(guard: Guard, spawn: _Spawn) -> str | None:
    if guard.max_depth is None:
        return None
    depth = 1 + (spawn.caller.depth if spawn.caller else bool(spawn.event.agent_id))
    if depth <= guard.max_depth:
        return None
    return f"this subagent would be at depth {depth}, and the limit is {guard.max_depth}."


def _over_budget(guard: Guard, spawn: _Spawn) -> str | None:
    if guard.max_cost is None:
        return None
    agents = [agent for agent in spawn.session.agents.values() if agent.own.unpriced]
    if unpriced := [request for agent in agents for request in agent.work.requests if request.cost is None]:
        models = ", ".join(sorted({request.model for request in unpriced}))
        spawn.faults.append(f"no price is known for {models}, so it counts at the dearest known rate")
    dollars = spawn.session.main.subtree.priced + sum(map(spawn.library.prices.at_the_dearest, unpriced))
    if dollars < guard.max_cost:
        return None
    return f"this session has cost ${dollars:.2f}, and the limit is ${guard.max_cost:.2f}."


def _one_too_many(guard: Guard, spawn: _Spawn) -> str | None:
    if guard.max_agents is None:
        return None
    call, library = spawn.event.tool_use_id or os.urandom(8).hex(), spawn.library
    if admit(library.store, spawn.session, call, guard.max_agents, library.world.clock(), spawn.faults):
        return None
    return f"this session has reached its limit on subagents, {guard.max_agents}."
