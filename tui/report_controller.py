"""Opens a report over the panes, follows its rows to what they are about, and comes back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from agenttop.features.profile.groups import GROUPINGS
from agenttop.model.agent import MAIN
from agenttop.text.items import Place
from agenttop.text.lines import line
from agenttop.tui.navigator import Navigator
from agenttop.tui.reports.table import REPORTS, PageRequest, Report
from agenttop.tui.state import StateOwner
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.view_state import FIRST_TAB, OpenReport, ViewState
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.widgets.report_view import ReportPage, ReportView


class ReportController:
    """Opens and closes the reports of `reports/table.py`, and asks the open one for its page."""

    def __init__(self, owner: StateOwner, world: World, agents: AgentsView, navigator: Navigator) -> None:
        self._owner = owner
        self._world = world
        self._agents = agents
        self._navigator = navigator
        self.view: ReportView | None = None  # It is made when first needed, to keep it off the first frame.
        self._session_path = ""
        self._reports: dict[str, Report] = {}  # Those made so far for that session, by name.

    @property
    def open_view(self) -> ReportView | None:
        """The report's view, while a report is open."""
        return self.view if self._owner.state.report else None

    async def toggle(self, name: str) -> None:
        """Open the named report on the selected subtree, or close it if it is open."""
        state = self._owner.state
        if state.report and state.report.name == name:
            self.close()
        elif state.session:
            await self.open(OpenReport(name=name, root=_selected_root(state)))

    async def trace(self) -> None:
        """Trace what is being searched for, or else let the user pick a phrase from the agent's result."""
        state = self._owner.state
        if state.session and state.find.query:
            await self.open(OpenReport(name="trace", root=MAIN, phrase=state.find.query))
        elif state.agent and state.agent.result:
            await self.open(OpenReport(name="trace", root=state.agent.id))
        else:
            self._owner.notify("To trace, search with / first, or choose an agent that has a result.", timeout=3)

    async def list_matches(self) -> None:
        state = self._owner.state
        if state.session and state.find.query:
            await self.open(OpenReport(name="matches", root=MAIN, phrase=state.find.query))
        else:
            self._owner.notify("Search with / first.", timeout=2)

    async def open(self, report: OpenReport, way_back: tuple[OpenReport | Place, ...] = ()) -> None:
        if self.view is None:
            from agenttop.widgets.report_view import ReportView

            self.view = ReportView(self._make_page)
            await self._owner.mount(self.view, after="#below")
            self._owner.watch(self._owner, "state", lambda state: setattr(self.view, "state", state))
        self._owner.set_focus(self.view.upper)
        self._owner.change(report=report, way_back=way_back, zoomed=False, following=False)

    def close(self) -> None:
        self._owner.set_focus(self._agents)
        self._owner.change(report=None, way_back=())

    def change(self, **fields: Any) -> None:
        if report := self._owner.state.report:
            self._owner.change(report=replace(report, **fields))

    def regroup(self) -> None:
        """Move the open report on to its next grouping, if it has groupings."""
        report = self._owner.state.report
        if report and "regroup" in REPORTS[report.name].key_ids:
            self.change(by=GROUPINGS[(GROUPINGS.index(report.by) + 1) % len(GROUPINGS)])

    def choose(self, agent: str) -> None:
        """Make the open report be about this agent's subtree."""
        self._agents.reveal(agent)
        self.change(root=agent)

    def move_root(self, step: int) -> None:
        """Move the report to the next or the previous agent. A report on a phrase has no subtree to move."""
        report = self._owner.state.report
        session = self._owner.state.session
        if report is None or session is None or report.phrase:
            return
        order = list(session.agents)
        index = 0
        if report.root in order:
            index = (order.index(report.root) + step) % len(order)
        self.choose(order[index])

    async def follow(self) -> None:
        """Go where the row under the cursor leads. A row that leads nowhere folds or unfolds."""
        state = self._owner.state
        if self.view is None or state.report is None:
            return
        item = self.view.item
        if item is None:
            return
        if item.phrase:
            await self.open(replace(state.report, phrase=item.phrase), (*state.way_back, state.report))
        elif item.place:
            self._navigator.go_to(item.place, back_to=state.report)
        elif screen := self.view.screen_for(item):
            self._owner.app.push_screen(screen)
        elif self.view.lower.has_focus:
            self.view.lower.navigate("toggle")
        else:
            self.view.upper.navigate("toggle")

    async def come_back(self) -> None:
        """Return to the report or the step from which the user last jumped."""
        *rest, last = self._owner.state.way_back
        if isinstance(last, Place):
            self._owner.change(way_back=tuple(rest))
            self._navigator.go_to(last, opens_step=False)
        else:
            self._agents.reveal(last.root)
            self._owner.change(tab=FIRST_TAB, open_step=None)
            await self.open(last, tuple(rest))

    def _make_page(self, state: ViewState, is_wanted: Callable[[], bool]) -> ReportPage:
        """Return the open report's page. The view calls this in a thread."""
        from agenttop.widgets.report_view import Listing, ReportPage

        frame = state.frame
        if frame is None or frame.session is None or state.report is None or frame.progress is not None:
            return ReportPage(Listing(title=lambda _: line("Reading…")))
        if frame.session.path != self._session_path:
            self._session_path = frame.session.path
            self._reports = {}
        name = state.report.name
        if name not in self._reports:
            self._reports[name] = REPORTS[name].create(self._world, frame)
        return self._reports[name].page(PageRequest(frame, frame.session, state.report, is_wanted))


def _selected_root(state: ViewState) -> str:
    """Return the agent that the open report is about, or else the selected one."""
    if state.report:
        return state.report.root
    return state.agent.id if state.agent else MAIN
