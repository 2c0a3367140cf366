"""Warns of a run that is at odds with its definitions and settings."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from agenttop.cost.model_names import is_available, may_be_same
from agenttop.features.findings.rules.common import RuleInput, and_others, by_cause, finding
from agenttop.model.agent import Agent, Status
from agenttop.model.finding import Finding
from agenttop.model.types import DEFAULT_TYPE, MODEL_VARIABLE


class _AskedModel(NamedTuple):
    """This is the model that an agent should run on, and what says so."""

    model: str
    source: str


def off_allowlist(evidence: RuleInput) -> Iterator[Finding]:
    """Warn of a subagent that spawned a type which its `Agent(...)` list does not name."""

    def parent_and_child(agent: Agent) -> tuple[str, str] | None:
        if not agent.linked or agent.depth <= 1 or agent.kind not in ("subagent", "fork", "teammate"):
            return None
        parent = evidence.definition(evidence.parent(agent))
        if parent and parent.declared and agent.type and not parent.allows(agent.type):
            return parent.name, agent.type
        return None

    for (parent, child), agents in by_cause(evidence.subagents, parent_and_child).items():
        message = f"{parent} spawned {child}, which its Agent(...) does not name.{and_others(agents)}"
        fix = "Claude Code does not enforce a subagent's list. `agenttop guard install --allowlists` does."
        yield finding("off-allowlist", agents, message, fix)


def refused_by_root(evidence: RuleInput) -> Iterator[Finding]:
    """Warn of a spawn that the main agent's list refused. Claude Code says only that the type was not found."""
    root = evidence.definition(evidence.session.main)
    if root is None or root.declared is None:
        return
    file = PurePath(root.path or "").name
    refused = (agent for agent in evidence.session.agents.values() if agent.status is Status.REFUSED)
    for name, agents in by_cause(refused, lambda agent: agent.type).items():
        if evidence.catalog.find(name) and not root.allows(name) and "not found" in (agents[0].reason or ""):
            message = f"Under `claude --agent`, the list of {root.name} binds the whole tree, and {name} is not on it."
            yield finding(
                "refused-by-root", agents, message + and_others(agents), f"Add {name} to Agent(...) in {file}."
            )


def model_mismatch(evidence: RuleInput) -> Iterator[Finding]:
    """Warn of agents that ran on another model than was asked for, or on one that is not allowed."""
    fix = f"Check {MODEL_VARIABLE}, availableModels and any gateway, and whether the definition changed since."
    for message, agents in by_cause(evidence.subagents, lambda agent: _describe_mismatch(evidence, agent)).items():
        yield finding("model-mismatch", agents, message + and_others(agents), fix)


def _describe_mismatch(evidence: RuleInput, agent: Agent) -> str | None:
    latest = agent.work.latest
    if latest is None:
        return None
    asked = _asked_model(evidence, agent)
    if asked and not may_be_same(asked.model, latest.model):
        return f"{agent.type} ran on {latest.model}, but {asked.source} asks for {asked.model}."
    if not is_available(latest.model, evidence.catalog.settings.available_models):
        return f"{latest.model} answered, though it is not in availableModels."
    return None


def _asked_model(evidence: RuleInput, agent: Agent) -> _AskedModel | None:
    if agent.kind in ("fork", "side", "warm-up"):
        return None
    settings = evidence.catalog.settings
    default = None
    if variable := settings.env.get(MODEL_VARIABLE):
        default = _AskedModel(variable.value, f"{MODEL_VARIABLE} in {PurePath(variable.path).name}")
    if settings.forces_model:
        return default
    if agent.asked_model:
        return _AskedModel(agent.asked_model, "its call")
    definition = evidence.definition(agent)
    if definition is None:
        return None
    if definition.model:
        return _AskedModel(definition.model, "its definition")
    # Skills, workflows and the other built-in types can name a model where we do not see it.
    if agent.kind == "subagent" and (definition.path or definition.name == DEFAULT_TYPE):
        return default
    return None


RULES = (off_allowlist, refused_by_root, model_mismatch)
