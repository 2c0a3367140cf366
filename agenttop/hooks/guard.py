"""`agenttop guard`, as Claude Code runs it before each spawn."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from agenttop.claude.layout import Heads, session_files
from agenttop.claude.values import Json, as_dict, as_str
from agenttop.hooks.spawn import Spawn
from agenttop.model.guard import Guard
from agenttop.text.safe import one_line

MARK = "agenttop guard"
_INSTEAD = "Do this work yourself, and do not try another subagent."


def main(arguments: Sequence[str]) -> None:
    """Prints a refusal, a message or nothing, and always returns: a fault here must not stop a session."""
    answer: Json = {}
    faults: list[str] = []
    try:
        guard = Guard.parse(arguments)
        if sys.stdin.isatty():
            raise ValueError("it is a hook, and reads Claude Code's JSON; see `agenttop guard --help`")
        if reason := refusal(guard, json.loads(sys.stdin.buffer.read().decode(errors="replace")), faults):
            decision = {"permissionDecision": "deny", "permissionDecisionReason": f"{MARK}: {reason} {_INSTEAD}"}
            answer["hookSpecificOutput"] = {"hookEventName": "PreToolUse", **decision}
    except Exception as error:
        faults.append(f"letting the spawn through: {error or type(error).__name__}")
    if faults:
        # Claude Code shows the user nothing of a hook's standard error.
        answer["systemMessage"] = one_line(f"{MARK}: {'; '.join(dict.fromkeys(faults))}")
        print(answer["systemMessage"], file=sys.stderr)
    if answer:
        print(json.dumps(answer))


def refusal(guard: Guard, event: Json, faults: list[str]) -> str | None:
    """What the user should hear of is added to `faults`."""
    if not isinstance(event, dict):
        raise ValueError("the input is not a JSON object")
    if event.get("tool_name", "Agent") not in ("Agent", "Task"):
        return None
    spawn = _spawn_of(guard, event)._replace(faults=faults)
    # One check that cannot be made does not cancel the others. The count comes last, since it admits the spawn.
    for check in (_off_the_list, _too_deep, _over_budget, _one_too_many):
        try:
            if reason := check(guard, spawn):
                return reason
        except Exception as error:
            faults.append(f"skipping a check, which lets the spawn through: {type(error).__name__}: {error}")
    return None


def _spawn_of(guard: Guard, event: Json) -> Spawn:
    if not (transcript := os.path.expanduser(as_str(event.get("transcript_path")))):
        raise ValueError("the input has no transcript_path")
    projects = Path(transcript).parent.parent
    usual = os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"
    config = Path(os.path.expanduser(guard.config_dir or (projects.parent if projects.name == "projects" else usual)))
    return Spawn(
        config,
        Path(guard.project or os.environ.get("CLAUDE_PROJECT_DIR") or as_str(event.get("cwd")) or ".").resolve(),
        transcript,
        session_files(config, transcript, Heads()),
        as_str(event.get("tool_use_id")) or os.urandom(8).hex(),
        as_str(as_dict(event.get("tool_input")).get("subagent_type")),
        as_str(event.get("agent_id")),
        as_str(event.get("agent_type")),
        [],
    )


def _off_the_list(guard: Guard, spawn: Spawn) -> str | None:
    if not guard.allowlists or not spawn.caller_type:
        return None
    from agenttop.claude.definitions.catalog import Definitions, managed_folder
    from agenttop.model.types import DEFAULT_TYPE, loose

    catalog = Definitions(spawn.config, spawn.project, Path.home().resolve(), managed_folder()).load()
    caller = catalog.find(as_str(spawn.sidecar(spawn.caller).get("customAgentType")) or spawn.caller_type)
    child = spawn.type or DEFAULT_TYPE
    if caller is None or caller.declared is None or loose(child) in map(loose, caller.declared):
        return None
    return f"{caller.name} may spawn only {', '.join(caller.declared)}, not {child}."


def _too_deep(guard: Guard, spawn: Spawn) -> str | None:
    if guard.max_depth is None or (depth := spawn.depth()) <= guard.max_depth:
        return None
    return f"this subagent would be at depth {depth}, and the limit is {guard.max_depth}."


def _over_budget(guard: Guard, spawn: Spawn) -> str | None:
    if guard.max_cost is None:
        return None
    from agenttop.hooks.spend import spent

    dollars, unpriced = spent(spawn)
    if unpriced:
        spawn.faults.append(f"no price is known for {', '.join(unpriced)}, so it counts at the dearest known rate")
    if dollars < guard.max_cost:
        return None
    return f"this session has cost ${dollars:.2f}, and the limit is ${guard.max_cost:.2f}."


def _one_too_many(guard: Guard, spawn: Spawn) -> str | None:
    if guard.max_agents is None:
        return None
    from agenttop.hooks.count import admit

    if admit(spawn, guard.max_agents):
        return None
    return f"this session has reached its limit on subagents, {guard.max_agents}."
