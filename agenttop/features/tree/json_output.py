"""This module writes a session and its agents as JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import asdict

from agenttop.claude.context_window import context_fill, context_window
from agenttop.cli.json_parts import finding_json, iso, spend_json
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.shape import SubtreeShape
from agenttop.model.types import DepthLimit
from agenttop.sessions.bodies import read_body


def tree_json(
    session: Session,
    root: Agent,
    shapes: Mapping[str, SubtreeShape],
    findings: Sequence[Finding],
    limit: DepthLimit,
    budget: float | None,
) -> dict[str, Any]:
    """Return the document that `agenttop tree --json` prints."""
    agents = [{**agent_json(agent), "shape": _shape_json(shapes.get(agent.id))} for agent in session.subtree(root)]
    return {
        "session": {**session_json(session), "depth_limit": asdict(limit)},
        "budget": _budget_json(session, budget),
        "agents": agents,
        "findings": [finding_json(finding, "agent", "others") for finding in findings],
    }


def _budget_json(session: Session, budget: float | None) -> dict[str, float] | None:
    if not budget:
        return None
    return {"limit_usd": budget, "share": round(session.main.subtree.priced / budget, 6)}


def session_json(session: Session) -> dict[str, Any]:
    """Describe the session, without its agents."""
    return {
        "id": session.id,
        "path": session.path,
        "cwd": session.cwd,
        "title": session.title,
        "claude_code": session.version,
        "live": session.liveness.live,
        "waiting_for": session.liveness.waiting_for,
        "reported_cost_usd": session.reported_cost,
        "unattributed_cost_usd": session.unattributed,
        "branched_from": session.inheritance.origin if session.inheritance else None,
        "unknown": session.unknown,
        "damage": [asdict(damage) for damage in session.damage],
    }


def agent_json(agent: Agent) -> dict[str, Any]:
    """Describe one agent, with its prompt and its result in full."""
    own = spend_json(agent.own)
    subtree = spend_json(agent.subtree) if agent.children else own
    return {
        "id": agent.id,
        "parent": agent.parent,
        "depth": agent.depth,
        "kind": agent.kind,
        "type": agent.type,
        "description": agent.description,
        "group": agent.group,
        "linked": agent.linked,
        "inherited": agent.inherited,
        "status": agent.status.value,
        "reason": agent.reason,
        "paused_since": iso(agent.paused_at),
        "may_be_asking": agent.may_be_asking,
        "prompt": read_body(agent.prompt) if agent.prompt else None,
        "result": "\n\n".join(map(read_body, agent.result)) or None,
        "started": iso(agent.started),
        "ended": iso(agent.ended),
        "models": agent.work.models,
        **own,
        "context_window": context_window(agent),
        "context_fill": context_fill(agent),
        "subtree": {"agents": agent.size, **subtree},
    }


def _shape_json(shape: SubtreeShape | None) -> dict[str, Any] | None:
    if shape is None:
        return None
    return {
        "width": shape.width,
        "length": shape.length,
        "depth": shape.depth,
        "tokens_taken_in": shape.taken_in,
        "tokens_handed_back_estimate": shape.handed_back,
        "cost_usd": spend_json(shape.spend)["cost_usd"],
        "prompt_tokens_estimate": shape.prompts,
    }
