"""The pane that shows all about the row under the cursor."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.message import Message

from agenttop.analysis.frame import Frame
from agenttop.analysis.type_tree import TypeNode
from agenttop.model.agent import ACTIVE, Agent
from agenttop.present.lines import first_that_fits, joined, line
from agenttop.widgets.activity_view import ActivityView
from agenttop.widgets.pages import texts
from agenttop.widgets.pages.definition import definition
from agenttop.widgets.pages.overview import Subtrees, group_overview, overview
from agenttop.widgets.pages.tokens import tokens
from agenttop.widgets.paint import Surroundings
from agenttop.widgets.pane import Pane
from agenttop.widgets.text_view import Page, TextView

TABS = ("overview", "prompt", "result", "activity", "tokens")


class Inspector(Pane):
    class TabClicked(Message):
        def __init__(self, tab: str) -> None:
            super().__init__()
            self.tab = tab

    def __init__(self, around: Surroundings) -> None:
        self.text, self.activity = TextView(id="text"), ActivityView(around)
        super().__init__(self.text, self.activity, id="inspector")
        self.activity.display = False
        self.around = around
        self.tab = TABS[0]
        self.step_is_open = False
        self.problem: str | None = None  # The agent that `!` last went to.
        self._subtrees: Subtrees | None = None
        self._agent_id: str | None = None
        self._tabs = Text()

    @property
    def view(self) -> TextView | ActivityView:
        return self.activity if self.activity.display else self.text

    @property
    def page(self) -> Page:
        """What is on show, or in the list of steps the one under the cursor."""
        step = self.activity.step
        if self.activity.display and step:
            return lambda width: texts.step_in_full(step, self.around, width)
        return self.text.page

    def show_agent(self, frame: Frame, agent: Agent, now: float) -> None:
        session, around, tab = frame.session, self.around, self.tab
        assert session is not None
        if agent.id != self._agent_id:
            self._agent_id, self.step_is_open = agent.id, False
        self._tabs = self._tab_line()
        self.entitle(line(agent.description), self._tabs)
        subject = (session.path, agent.id, tab)
        if tab == "overview":
            findings = [each for each in frame.findings if each.agent == agent.id or agent.id in each.others]
            notes_first = self.problem == agent.id and not agent.reason
            if self._subtrees is None or self._subtrees.session is not session:
                self._subtrees = Subtrees(session)
            subtrees = self._subtrees
            tick = agent.status in ACTIVE and int(now)
            version = (agent, findings, notes_first, session.damage, session.unattributed, tick)
            self._show(subject, version, lambda _: overview(subtrees, agent, findings, notes_first, now, around))
        elif tab == "prompt":
            messages = texts.later_messages(agent)
            self._show(subject, (agent.prompt, messages), lambda width: texts.prompt(agent, around, width))
        elif tab == "result":
            self._show(subject, (agent.result, agent.status), lambda _: texts.result(agent, around))
        elif tab == "tokens":
            self._show(subject, (agent.subtree, session.unattributed), lambda w: tokens(session, agent, around, w))
        elif self.step_is_open and self.activity.index < len(agent.work.steps):
            step = agent.work.steps[self.activity.index]
            self._show((*subject, step.body), step, lambda width: texts.step_in_full(step, around, width))
        else:
            self._switch_to(self.activity)
            self.activity.update(agent, now)

    def open_step(self, agent: Agent, index: int, now: float) -> None:
        self.tab, self._agent_id, self.step_is_open = "activity", agent.id, True
        self.activity.update(agent, now)
        self.activity.move_to(index)

    def show_type(self, frame: Frame, node: TypeNode) -> None:
        self._plain_title(node.label)
        version = (node, frame.graph.records.get(node.label), frame.lint)
        self._show(("type", node.label), version, lambda width: definition(frame, node, self.around, width))

    def show_group(self, name: str, members: Sequence[Agent]) -> None:
        self._plain_title(name)
        self._show(("group", name), members, lambda _: group_overview(members))

    def _plain_title(self, title: str) -> None:
        self._tabs, self._agent_id, self.step_is_open = Text(), None, False
        self.entitle(line(title))

    def _show(self, subject: object, version: object, page: Page) -> None:
        self._switch_to(self.text)
        self.text.show(subject, version, page)

    def _switch_to(self, view: TextView | ActivityView) -> None:
        if (before := self.view) is not view:
            view.display = True
            if self.screen.focused is before:
                self.screen.set_focus(view)
            before.display = False

    def _tab_line(self) -> Text:
        def tab(name: str, letters: int) -> Text:
            if name == self.tab:
                return line((name.capitalize(), "tab"))
            return line((name[0].upper(), "accent"), (name[1:letters], "muted"))

        choices = (line(" ", joined([tab(name, letters) for name in TABS], "  ")) for letters in (99, 1))
        return first_that_fits(choices, self.size.width - 26)

    def on_click(self, event: events.Click) -> None:
        column = event.screen_x - (self.region.right - 2 - self._tabs.cell_len)
        if event.screen_y == self.region.y and self._tabs and column > 0:
            self.post_message(self.TabClicked(TABS[len(self._tabs.plain[: column + 1].split()) - 1]))
