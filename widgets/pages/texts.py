"""An agent's prompt and its result."""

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
    replied = agent.work.requests[0].at if agent.work.requests else float("inf")
    messages = [step for step in agent.work.steps if step.kind == "message" and step.body != agent.prompt]
    return messages if agent.parent is None else [step for step in messages if step.at > replied]


def prompt(agent: Agent, around: RenderContext, width: int) -> Iterator[Block]:
    yield Body(around.read(agent.prompt)) if agent.prompt else line(("Its prompt is not on disk.", "muted"))
    for step in later_messages(agent):
        yield Text()
        yield heading(f"Later message, {words.clock(step.at, around.zone)}", width)
        yield Body(around.read(step.body))


def result(session: Session, agent: Agent, around: RenderContext) -> Iterator[Block]:
    if agent.reason and agent.status not in ACTIVE:
        yield line(status_word(agent.status), f": {agent.reason}")
    if not agent.result:
        yield line(("No answer yet." if agent.status in ACTIVE else "It gave no answer.", "muted"))
        return
    if agent.status in ACTIVE or agent.reason:
        yield line(("It has not finished. Its latest answer:" if agent.status in ACTIVE else "Before that:", "muted"))
    from agenttop.widgets.pages.marks import marked_result  # Kept off the first frame.

    yield from marked_result(session, agent, around.read)
