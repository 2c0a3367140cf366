"""Warns of a call to a tool that an agent's definition lacks. Such an agent often answers all the same."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePath

from agenttop.claude.tools import AGENT_TOOLS, NO_SUCH_TOOL
from agenttop.features.findings.rules.common import RuleInput, and_others, finding
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.types import AgentType, tool_of

_LONGEST_REFUSAL_BYTES = 2000  # A longer error is a tool's own, and is not worth reading.


def missing_tool(evidence: RuleInput) -> Iterator[Finding]:
    callers: dict[tuple[str, str], list[Agent]] = {}
    for agent in (evidence.session.main, *evidence.subagents):
        for tool in _refused_tools(agent, evidence):
            callers.setdefault((agent.type or "", tool), []).append(agent)
    for (type_name, tool), agents in callers.items():
        message = f"{type_name} called {tool}, which its definition does not give it.{and_others(agents)}"
        yield finding("missing-tool", agents, message, _fix(evidence.definition(agents[0]), tool))


def _refused_tools(agent: Agent, evidence: RuleInput) -> list[str]:
    if not agent.work.failed_calls or agent.type in (None, "main") or agent.kind == "fork":
        return []
    definition = evidence.definition(agent)
    suspects = {tool for tool in agent.work.tools if _may_lack(definition, tool)}
    if not suspects:
        return []
    refused: set[str] = set()
    for step in agent.work.steps:
        if not (step.error and step.output and step.tool in suspects):
            continue
        if step.output.size <= _LONGEST_REFUSAL_BYTES and NO_SUCH_TOOL in evidence.texts.body(step.output):
            refused.add(step.tool)
    return sorted(refused)


def _may_lack(definition: AgentType | None, tool: str) -> bool:
    """Return whether the definition can be why the tool was refused.

    The same refusal has other causes: the depth limit, a server that is down, or a name that the model made up.
    """
    if definition is None or definition.scope == "session":
        return tool not in AGENT_TOOLS
    if _is_listed(definition.disallowed, tool):
        return True
    return definition.tools is not None and not _is_listed(definition.tools, tool)


def _is_listed(entries: tuple[str, ...], tool: str) -> bool:
    """Return whether an entry covers the tool. It can be a pattern, or an MCP server with all of its tools."""
    tool = tool_of(tool)
    return any(fnmatchcase(tool, entry) or tool.startswith(f"{entry}__") for entry in map(tool_of, entries))


def _fix(definition: AgentType | None, tool: str) -> str:
    if definition is None or definition.path is None or definition.scope not in ("project", "user"):
        return f"Give the job to a type that has {tool}, or do not ask for work that needs it."
    file = PurePath(definition.path).name
    if _is_listed(definition.disallowed, tool):
        return f"Take {tool} out of disallowedTools in {file}, or do not ask for work that needs it."
    return f"Add {tool} to tools in {file}, or do not ask for work that needs it."


RULES = (missing_tool,)
