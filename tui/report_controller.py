"""Opens a report over the panes, follows its rows to what they are about, and comes back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from agenttop.features.profile.groups import GROUPINGS
from agenttop.live.frame import Frame
from agenttop.model.agent import MAIN
from agenttop.model.session import Session
from agenttop.text.items import Place
from agenttop.text.lines import line
from agenttop.tui.navigator import Navigator
from agenttop.tui.state import StateOwner
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.view_state import FIRST_TAB, OpenReport, ViewState
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.widgets.report_view import ReportPage, ReportView

    Sheets = Callable[[Frame, Session, OpenReport, Callable[[], bool]], ReportPage]


class ReportController:
    def __init__(self, owner: StateOwner, world: World, agents: AgentsView, navigator: Navigator) -> None:
        self._owner, self._world, self._agents, self._navigator = owner, world, agents, navigator
        self.view: ReportView | None = None  # Kept off the first frame.
        self._path = ""
        self._sheets: dict[str, Sheets] = {}

    async def toggle(self, name: str) -> None:
        state = self._owner.state
        if state.report and state.report.name == name:
            self.close()
        elif state.session:
            root = state.report.root if state.report else state.agent.id if state.agent else MAIN
            await self.open(OpenReport(name=name, root=root))

    async def trace(self) -> None:
        """What is being searched for, else something that the user picks from the agent's result."""
        state = self._owner.state
        if state.session and state.find.query:
            await self.open(OpenReport(name="trace", root=MAIN, phrase=state.find.query))
        elif state.agent and state.agent.result:
            await self.open(OpenReport(name="trace", root=state.agent.id))
        else:
            self._owner.notify("To trace, search with / first, or choose an agent that has a result.", timeout=3)

    async def list_matches(self) -> None:
        if self._owner.state.session and (query := self._owner.state.find.query):
            await self.open(OpenReport(name="matches", root=MAIN, phrase=query))
        else:
            self._owner.notify("Search with / first.", timeout=2)

    async def open(self, report: OpenReport, way_back: tuple[OpenReport | Place, ...] = ()) -> None:
        if self.view is None:
            from agenttop.widgets.report_view import ReportView

            self.view = ReportView(self._sheet)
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
        if (report := self._owner.state.report) and report.name == "profile":
            self.change(by=GROUPINGS[(GROUPINGS.index(report.by) + 1) % len(GROUPINGS)])

    def choose(self, agent: str) -> None:
        self._agents.reveal(agent)
        self.change(root=agent)

    def move_root(self, step: int) -> None:
        report, session = self._owner.state.report, self._owner.state.session
        if report and session and not report.phrase:
            order = list(session.agents)
            self.choose(order[(order.index(report.root) + step) % len(order) if report.root in order else 0])

    async def follow(self) -> None:
        """A row that leads nowhere folds or unfolds."""
        state = self._owner.state
        if self.view is None or state.report is None or (item := self.view.item) is None:
            return
        if item.phrase:
            await self.open(replace(state.report, phrase=item.phrase), (*state.way_back, state.report))
        elif item.place:
            self._navigator.go_to(item.place, back_to=state.report)
        else:
            (self.view.lower if self.view.lower.has_focus else self.view.upper).navigate("toggle")

    async def come_back(self) -> None:
        *rest, last = self._owner.state.way_back
        if isinstance(last, Place):
            self._owner.change(way_back=tuple(rest))
            self._navigator.go_to(last, opens_step=False)
        else:
            self._agents.reveal(last.root)
            self._owner.change(tab=FIRST_TAB, open_step=None)
            await self.open(last, tuple(rest))

    def _sheet(self, state: ViewState, is_wanted: Callable[[], bool]) -> ReportPage:
        from agenttop.widgets.report_view import Listing, ReportPage

        frame, session, report = state.frame, state.session, state.report
        if frame is None or session is None or report is None or frame.progress is not None:
            return ReportPage(Listing(title=lambda _: line("Reading…")))
        if session.path != self._path:
            self._path, self._sheets = session.path, {}
        if report.name not in self._sheets:
            self._sheets[report.name] = self._maker(report.name, frame, session)
        return self._sheets[report.name](frame, session, report, is_wanted)

    def _maker(self, name: str, frame: Frame, session: Session) -> Sheets:
        from agenttop.tui.reports import files, matches, profile, trace

        makers: dict[str, Callable[[World, Frame, Session], Sheets]] = {
            "profile": profile.ProfileReport,
            "files": files.FilesReport,
            "trace": trace.TraceReport,
            "matches": matches.MatchesReport,
        }
        return makers[name](self._world, frame, session)
