"""The pane that shows all about the row under the cursor."""

from __future__ import annotations

import asyncio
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
from agenttop.widgets.text_view import Page, TextView
from agenttop.widgets.view_state import Bound, ViewState


class Inspector(Pane, Bound):
    class TabClicked(Message):
        def __init__(self, tab: str) -> None:
            super().__init__()
            self.tab = tab

    def __init__(self, around: RenderContext) -> None:
        self.text, self.activity = TextView(id="text"), ActivityView(around)
        super().__init__(self.text, self.activity, id="inspector")
        self.view: TextView | ActivityView = self.text
        self.activity.display = False
        self.around = around
        self._subtrees: Subtrees | None = None
        self._tabs = Text()

    async def text_shown(self) -> str:
        """In the list of steps, that of the one under the cursor."""
        from agenttop.widgets.pages.steps import step_in_full, transcript  # Kept off the first frame.

        page, step = self.text.page, self.activity.step if self.view is self.activity else None
        if self.state.shows_whole and (agent := self.state.agent):
            return await asyncio.to_thread(lambda: as_text(transcript(agent, self.around, 100, whole=True)))
        return await asyncio.to_thread(lambda: as_text(step_in_full(step, self.around, 100) if step else page(100)))

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        if state.frame and (not before.frame or before.frame.project != state.frame.project):
            self.around = self.around._replace(project=Path(state.frame.project))
        self.text.pattern = self.activity.pattern = state.find.pattern
        is_new_step = (state.agent_row, state.open_step) != (before.agent_row, before.open_step)
        if is_new_step and state.open_step is not None and state.session and state.agent:
            self.activity.update(state.session, state.agent, state.now)
            self.activity.move_to(state.open_step)  # For when the step is closed.
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        state = self.state
        if (frame := state.frame) is None:
            return
        if node := state.inspected_type:
            self._show_type(frame, node)
        elif frame.session and state.agent:
            self._show_agent(frame, frame.session, state.agent)
        elif frame.session and (group := groups_of(frame.session, state.by_depth).get(state.agent_row or "")):
            self._plain_title(group.name)
            self._show(("group", group.name), group.members, lambda _: group_overview(group.members))

    def _show_agent(self, frame: Frame, session: Session, agent: Agent) -> None:
        self._tabs = self._tab_line()
        index, is_open = self.state.open_step or 0, self.state.tab == "activity" and self.state.open_step is not None
        place = (f"{index + 1}/{len(agent.work.steps)} ", "note") if is_open else None
        self.entitle(line(place, agent.description), self._tabs)
        if self._subtrees is None or self._subtrees.session is not session:
            self._subtrees = Subtrees(session)
        inspected = Inspected(
            state=self.state, frame=frame, session=session, agent=agent, subtrees=self._subtrees, around=self.around
        )
        if content := TABS[self.state.tab].content(inspected):
            self._show((session.path, agent.id, self.state.tab, content.part), content.version, content.page)
        else:
            self._switch_to(self.activity)
            self.activity.update(session, agent, self.state.now)

    def _show_type(self, frame: Frame, node: TypeNode) -> None:
        from agenttop.widgets.pages.definition import definition  # Kept off the first frame.

        self._plain_title(node.label)
        version = (node, frame.graph.records.get(node.label), frame.lint)
        self._show(("type", node.label), version, lambda width: definition(frame, node, self.around, width))

    def _plain_title(self, title: str) -> None:
        self._tabs = Text()
        self.entitle(line(title))

    def _show(self, subject: object, version: object, page: Page) -> None:
        self._switch_to(self.text)
        self.text.show(subject, version, page)

    def _switch_to(self, view: TextView | ActivityView) -> None:
        if (before := self.view) is not view:
            self.view, view.display = view, True
            if self.screen.focused is before:
                self.screen.set_focus(view)
            before.display = False

    def _tab_line(self) -> Text:
        def tab(name: str, letters: int) -> Text:
            # Each begins with its key as it is typed, since the capitals do other things.
            if name == self.state.tab:
                return line((name, "tab"))
            return line((name[0], "accent"), (name[1:letters], "muted"))

        choices = (line(" ", joined([tab(name, letters) for name in TABS], "  ")) for letters in (99, 1))
        return first_that_fits(choices, self.size.width - 26)

    def on_click(self, event: events.Click) -> None:
        column = event.screen_x - (self.region.right - 2 - self._tabs.cell_len)
        if event.screen_y == self.region.y and self._tabs and column > 0:
            self.post_message(self.TabClicked(list(TABS)[len(self._tabs.plain[: column + 1].split()) - 1]))
