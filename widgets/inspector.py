"""The inspector is the pane that shows all about the row under the cursor."""

from __future__ import annotations

import asyncio
from functools import partial
from pathlib import Path

from textual import events
from textual.message import Message

from agenttop.features.planning.type_tree import TypeNode
from agenttop.live.frame import Frame
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.text.lines import first_that_fits, joined, line
from agenttop.text.styled import Text
from agenttop.widgets.activity_view import ActivityView
from agenttop.widgets.groups import groups_of
from agenttop.widgets.pages.blocks import as_text
from agenttop.widgets.pages.overview import Subtrees, group_overview
from agenttop.widgets.paint import RenderContext
from agenttop.widgets.pane import Pane
from agenttop.widgets.tabs import TABS, Inspected
from agenttop.widgets.text_view import COPY_WIDTH, Page, TextView
from agenttop.widgets.view_state import Bound, ViewState

_MIN_TITLE_WIDTH = 26  # The tabs shrink to their keys before the title gets less than this.


class Inspector(Pane, Bound):
    """The inspector shows one of two views at a time: a page of text, or the list of an agent's steps."""

    class TabClicked(Message):
        """The user clicked on a tab in the pane's top edge."""

        def __init__(self, tab: str) -> None:
            super().__init__()
            self.tab = tab

    def __init__(self, context: RenderContext) -> None:
        self.text = TextView(id="text")
        self.activity = ActivityView(context)
        super().__init__(self.text, self.activity, id="inspector")
        self.view: TextView | ActivityView = self.text
        self.activity.display = False
        self.render_context = context
        self._subtrees: Subtrees | None = None
        self._tabs = Text()

    async def text_shown(self) -> str:
        """Return the text for the clipboard or the pager. In the list of steps, it is the step under the cursor."""
        page = self._page_to_copy()
        return await asyncio.to_thread(lambda: as_text(page(COPY_WIDTH)))

    def _page_to_copy(self) -> Page:
        from agenttop.widgets.pages.steps import step_in_full, transcript  # Kept off the first frame.

        agent = self.state.agent
        if agent and self.state.shows_whole:
            return partial(transcript, agent, self.render_context, whole=True)
        if self.view is self.activity and self.activity.step:
            return partial(step_in_full, self.activity.step, self.render_context)
        return self.text.page

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        if state.frame and (not before.frame or before.frame.project != state.frame.project):
            self.render_context = self.render_context._replace(project=Path(state.frame.project))
        self.text.pattern = state.find.pattern
        self.activity.pattern = state.find.pattern
        is_new_step = state.agent_row != before.agent_row or state.open_step != before.open_step
        if is_new_step and state.open_step is not None and state.session and state.agent:
            self.activity.update(state.session, state.agent, state.now)
            self.activity.move_to(state.open_step)  # The list comes back here when the step is closed.
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        frame = self.state.frame
        if frame is None:
            return
        if node := self.state.inspected_type:
            self._show_type(frame, node)
        elif frame.session and self.state.agent:
            self._show_agent(frame, frame.session, self.state.agent)
        elif frame.session:
            self._show_group(frame.session)

    def _show_group(self, session: Session) -> None:
        group = groups_of(session, self.state.by_depth).get(self.state.agent_row or "")
        if group:
            self._plain_title(group.name)
            self._show(("group", group.name), group.members, lambda _: group_overview(group.members))

    def _show_agent(self, frame: Frame, session: Session, agent: Agent) -> None:
        self._tabs = self._tab_line()
        title = line(agent.description)
        if self.state.tab == "activity" and self.state.open_step is not None:
            title = line((f"{self.state.open_step + 1}/{len(agent.work.steps)} ", "note"), title)
        self.entitle(title, self._tabs)
        catalog = frame.graph.catalog
        if self._subtrees is None or self._subtrees.session is not session or self._subtrees.catalog is not catalog:
            self._subtrees = Subtrees(session, frame.prices, catalog, self._subtrees)
        inspected = Inspected(
            state=self.state,
            frame=frame,
            session=session,
            agent=agent,
            subtrees=self._subtrees,
            context=self.render_context,
        )
        if content := TABS[self.state.tab].content(inspected):
            subject = (session.path, agent.id, self.state.tab, content.part)
            may_lag = frame.details_may_lag and self.state.tab == "overview"
            self._show(subject, content.version, content.page, may_lag)
        else:
            self._switch_to(self.activity)
            self.activity.update(session, agent, self.state.now)

    def _show_type(self, frame: Frame, node: TypeNode) -> None:
        from agenttop.widgets.pages.definition import definition  # Kept off the first frame.

        self._plain_title(node.label)
        version = (node, frame.graph.records.get(node.label), frame.lint)
        self._show(("type", node.label), version, lambda width: definition(frame, node, self.render_context, width))

    def _plain_title(self, title: str) -> None:
        self._tabs = Text()
        self.entitle(line(title))

    def _show(self, subject: object, version: object, page: Page, may_lag: bool = False) -> None:
        self._switch_to(self.text)
        self.text.show(subject, version, page, may_lag)

    def _switch_to(self, view: TextView | ActivityView) -> None:
        """Show a view in place of the other, and hand it the focus if the other had it."""
        before = self.view
        if before is view:
            return
        self.view = view
        view.display = True
        if self.screen.focused is before:
            self.screen.set_focus(view)
        before.display = False

    def _tab_line(self) -> Text:
        """Return the tabs' names, or in a narrow pane only the keys of those that are not open."""

        def tab(name: str, key_only: bool) -> Text:
            if name == self.state.tab:
                return line((name, "tab"))
            # A tab begins with its key as it is typed, since the capitals do other things.
            key = (name[0], "accent")
            if key_only:
                return line(key)
            return line(key, (name[1:], "muted"))

        def tabs(key_only: bool) -> Text:
            return line(" ", joined([tab(name, key_only) for name in TABS], "  "))

        return first_that_fits(map(tabs, (False, True)), self.size.width - _MIN_TITLE_WIDTH)

    def on_click(self, event: events.Click) -> None:
        tabs_start = self.region.right - 2 - self._tabs.cell_len  # A space and the corner follow them.
        column = event.screen_x - tabs_start
        if event.screen_y == self.region.y and self._tabs and column > 0:
            tabs_up_to_click = self._tabs.plain[: column + 1].split()
            name = list(TABS)[len(tabs_up_to_click) - 1]
            self.post_message(self.TabClicked(name))
