"""A session with its prompts, results and tool text taken out, so that nothing made from it can leak them."""

from __future__ import annotations

from agenttop.claude.framing import is_stock_refusal
from agenttop.model.agent import Agent, Status
from agenttop.model.session import Session


def redacted(session: Session) -> Session:
    return session._replace(title="", agents={key: _redacted(agent) for key, agent in session.agents.items()})


def _redacted(agent: Agent) -> Agent:
    steps = agent.work.steps
    # An agent with no label of its own is known by the start of its prompt.
    is_prompt = agent.parent and any(step.kind == "message" and step.summary == agent.description for step in steps)
    bare = tuple(step._replace(summary="", error=step.error and "error") for step in steps)
    return agent._replace(
        description=f"Agent {agent.id}" if is_prompt else agent.description,
        reason=_reason(agent),
        doing=agent.doing and agent.doing._replace(summary=""),
        work=agent.work._replace(steps=bare, files_read=(), files_changed=()),
    )


def _reason(agent: Agent) -> str | None:
    """The API's and our own words stay. A hook's, or a parent's account of a failure, may quote anything."""
    if agent.status is Status.REFUSED and not is_stock_refusal(agent.reason or ""):
        return "the spawn call returned an error"
    if agent.status is Status.STOPPED:
        return "interrupted or killed"
    is_from_api = any(step.kind == "error" and step.summary == agent.reason for step in agent.work.steps)
    return "its parent was told of an error" if agent.status is Status.FAILED and not is_from_api else agent.reason
