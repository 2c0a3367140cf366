"""A session with its prompts, results and tool text taken out, so that nothing made from it can leak them."""

from __future__ import annotations

from agenttop.claude.transcripts.framing import OUT_OF_TURNS, api_error_in_our_words, refusal_in_our_words
from agenttop.model.agent import Agent, Status
from agenttop.model.session import Session


def redacted(session: Session) -> Session:
    return session._replace(title="", agents={key: _redacted(agent) for key, agent in session.agents.items()})


def _redacted(agent: Agent) -> Agent:
    """Only what is known not to come from a prompt or a result stays."""
    steps = agent.work.steps
    is_prompt = any(step.kind == "message" and step.summary == agent.description for step in steps)
    is_safe = agent.kind in ("main", "warm-up", "side") or (agent.labelled and not is_prompt)
    bare = tuple(step._replace(summary="", error=step.error and "error") for step in steps)
    return agent._replace(
        description=agent.description if is_safe else f"Agent {agent.id}",
        group=None,
        reason=_reason(agent),
        doing=agent.doing and agent.doing._replace(summary=""),
        work=agent.work._replace(steps=bare, files_read=(), files_changed=()),
    )


def _reason(agent: Agent) -> str | None:
    reason = agent.reason or ""
    if agent.status is Status.REFUSED:
        return refusal_in_our_words(reason)
    if agent.status is Status.STOPPED:
        return (
            reason
            if reason == OUT_OF_TURNS
            else "a hook stopped it"
            if reason.startswith("a hook")
            else "interrupted or killed"
        )
    if agent.status is Status.FAILED:
        is_from_api = any(step.kind == "error" and step.summary == reason for step in agent.work.steps)
        return api_error_in_our_words(reason) if is_from_api else "its parent was told of an error"
    return agent.reason
