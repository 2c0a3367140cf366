"""These pages show an agent's prompt and its result."""

from __future__ import annotations

from collections.abc import Iterator

from agenttop.model.agent import ACTIVE, Agent
from agenttop.model.entry import Step
from agenttop.model.session import Session
from agenttop.text import words
from agenttop.text.lines import line, status_word
from agenttop.text.styled import Text
from agenttop.widgets.pages.blocks import Block, Body, heading
from agenttop.widgets.paint import RenderContext


def later_messages(agent: Agent) -> list[Step]:
    """Return the messages that the agent was sent after its prompt."""
    messages = [step for step in agent.work.steps if step.kind == "message" and step.body != agent.prompt]
    if agent.parent is None:
        return messages
    if not agent.work.requests:
        return []
    first_reply = agent.work.requests[0].at
    return [step for step in messages if step.at > first_reply]


def prompt(agent: Agent, context: RenderContext, width: int) -> Iterator[Block]:
    """Yield an agent's prompt, and each later message under a heading."""
    if agent.prompt:
        yield Body(context.read(agent.prompt))
    else:
        yield line(("Its prompt is not on disk.", "muted"))
    for step in later_messages(agent):
        yield Text()
        yield heading(f"Later message, {words.clock(step.at, context.zone)}", width)
        yield Body(context.read(step.body))


def result(session: Session, agent: Agent, context: RenderContext) -> Iterator[Block]:
    """Yield an agent's answer, after a line that says why if the answer is not final."""
    if agent.reason and agent.status not in ACTIVE:
        yield line(status_word(agent.status), f": {agent.reason}")
    if not agent.result:
        yield line(("No answer yet." if agent.status in ACTIVE else "It gave no answer.", "muted"))
        return
    if agent.status in ACTIVE:
        yield line(("It has not finished. Its latest answer:", "muted"))
    elif agent.reason:
        yield line(("Before that:", "muted"))
    for text in map(context.read, agent.result):
        is_json = text.startswith("{")
        yield Body(text, markdown=not is_json)
