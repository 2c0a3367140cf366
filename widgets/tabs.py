"""The one table of the inspector's tabs. It feeds the tab line, the pages, the keys and the key bar."""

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
    state: ViewState
    frame: Frame
    session: Session
    agent: Agent
    subtrees: Subtrees
    around: RenderContext


class Content(NamedTuple):
    page: Page
    version: object  # All that the page depends on. While it is equal, the page is not laid out again.
    part: object = None  # Tells apart the pages of one tab and agent, each of which opens at its top.


class Tab(NamedTuple):
    name: str  # Its first letter is its key.
    help: str
    content: Callable[[Inspected], Content | None]  # None for the list of steps.


def _overview(it: Inspected) -> Content:
    agent, session, now = it.agent, it.session, it.state.now
    findings = [each for each in it.frame.findings if each.agent == agent.id or agent.id in each.others]
    notes_first = it.state.problem is not None and it.state.problem.agent == agent.id and not agent.reason
    tick = agent.status in ACTIVE and int(now)
    return Content(
        page=lambda _: overview(it.subtrees, agent, findings, notes_first, it.frame.prices, now, it.around),
        version=(agent, findings, notes_first, session.damage, session.unattributed, tick),
    )


def _prompt(it: Inspected) -> Content:
    return Content(
        page=lambda width: texts.prompt(it.agent, it.around, width),
        version=(it.agent.prompt, texts.later_messages(it.agent)),
    )


def _result(it: Inspected) -> Content:
    return Content(
        page=lambda _: texts.result(it.session, it.agent, it.around), version=(it.agent.result, it.agent.status)
    )


def _activity(it: Inspected) -> Content | None:
    index, steps = it.state.open_step, it.agent.work.steps
    step = steps[index] if index is not None and index < len(steps) else None
    if step is None and not it.state.whole:
        return None
    from agenttop.widgets.pages import steps as pages  # Kept off the first frame.

    if step is None:
        uncut = it.state.find.in_text and bool(it.state.find.query)  # A search must not miss what was cut.
        page = partial(pages.transcript, it.agent, it.around, whole=uncut)
        return Content(page=page, version=(it.agent.work.trail, uncut), part="whole")
    return Content(page=lambda width: pages.step_in_full(step, it.around, width), version=step, part=step.body)


def _tokens(it: Inspected) -> Content:
    from agenttop.widgets.pages.tokens import tokens  # Kept off the first frame.

    return Content(
        page=lambda width: tokens(it.session, it.agent, it.frame.prices, it.around, width),
        version=(it.agent.subtree, it.session.unattributed),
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
