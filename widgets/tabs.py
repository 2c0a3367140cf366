"""This is the one table of the inspector's tabs. It feeds the tab line, the pages, the keys and the key bar."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from agenttop.live.frame import Frame
from agenttop.model.agent import ACTIVE, Agent
from agenttop.model.session import Session
from agenttop.widgets.pages import texts
from agenttop.widgets.pages.overview import Subtrees, overview
from agenttop.widgets.paint import RenderContext
from agenttop.widgets.text_view import Page
from agenttop.widgets.view_state import FIRST_TAB, ViewState


class Inspected(NamedTuple):
    """This record holds the agent in the inspector, and all that a tab needs to make its page."""

    state: ViewState
    frame: Frame
    session: Session
    agent: Agent
    subtrees: Subtrees
    context: RenderContext


class Content(NamedTuple):
    """This record holds a tab's page, and what tells the inspector when to lay it out again."""

    page: Page
    version: object  # All that the page depends on. While inspected is equal, the page is not laid out again.
    part: object = None  # Tells apart the pages of one tab and agent, each of which opens at its top.


class Tab(NamedTuple):
    """A tab is one way to look at an agent."""

    name: str  # Its first letter is its key.
    help: str
    content: Callable[[Inspected], Content | None]  # None for the list of steps.


def _overview(inspected: Inspected) -> Content:
    agent = inspected.agent
    frame = inspected.frame
    now = inspected.state.now
    findings = [finding for finding in frame.findings if finding.agent == agent.id or agent.id in finding.others]
    problem = inspected.state.problem
    notes_first = problem is not None and problem.row == agent.id and not agent.reason
    weight = frame.outlook.weight
    second = int(now) if agent.status in ACTIVE else None  # An active agent's page has a running clock.
    return Content(
        page=lambda _: overview(
            inspected.subtrees, agent, findings, notes_first, frame.prices, weight, now, inspected.context
        ),
        version=(
            agent,
            findings,
            notes_first,
            inspected.session.damage,
            inspected.session.unattributed,
            weight,
            second,
        ),
    )


def _prompt(inspected: Inspected) -> Content:
    return Content(
        page=lambda width: texts.prompt(inspected.agent, inspected.context, width),
        version=(inspected.agent.prompt, texts.later_messages(inspected.agent)),
    )


def _result(inspected: Inspected) -> Content:
    return Content(
        page=lambda _: texts.result(inspected.session, inspected.agent, inspected.context),
        version=(inspected.agent.result, inspected.agent.status),
    )


def _activity(inspected: Inspected) -> Content | None:
    """Return the open step's page, or the whole transcript, or None for the list of steps."""
    state = inspected.state
    agent = inspected.agent
    step = None
    if state.open_step is not None and state.open_step < len(agent.work.steps):
        step = agent.work.steps[state.open_step]
    if step is None and not state.whole:
        return None
    from agenttop.widgets.pages.steps import step_in_full, transcript  # Kept off the first frame.

    if step is not None:
        return Content(page=partial(step_in_full, step, inspected.context), version=step, part=step.body)
    uncut = state.find.in_text and bool(state.find.query)  # A search must not miss what was cut.
    page = partial(transcript, agent, inspected.context, whole=uncut)
    return Content(page=page, version=(agent.work.trail, uncut), part="whole")


def _tokens(inspected: Inspected) -> Content:
    from agenttop.widgets.pages.tokens import tokens  # Kept off the first frame.

    return Content(
        page=lambda width: tokens(inspected.session, inspected.agent, inspected.frame.prices, inspected.context, width),
        version=(inspected.agent.subtree, inspected.session.unattributed),
    )


TABS = {
    tab.name: tab
    for tab in (
        Tab(name=FIRST_TAB, help="Overview", content=_overview),
        Tab(name="prompt", help="Prompt and later messages", content=_prompt),
        Tab(name="result", help="Result", content=_result),
        Tab(name="activity", help="Messages and tool calls", content=_activity),
        Tab(name="tokens", help="Tokens and cost", content=_tokens),
    )
}
