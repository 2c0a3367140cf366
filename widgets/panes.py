"""This module arranges the types pane and the agents pane."""

from __future__ import annotations

from collections.abc import Iterator

from textual.app import ComposeResult
from textual.widget import Widget

from agenttop.text.lines import joined, line
from agenttop.text.styled import Text
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.groups import has_subagents
from agenttop.widgets.layout import Needs, ScreenLayout, layout_for
from agenttop.widgets.lower_panes import LowerPanes
from agenttop.widgets.pane import Pane
from agenttop.widgets.types_view import TypesView
from agenttop.widgets.view_state import FIRST_TAB, ViewState

_WAITING_ROWS = 8  # With no session, the agents pane holds a message of about this many lines.


class Panes(Widget):
    """This container puts the two panes side by side, or stacks them in a narrow window.

    It takes the height that their rows need, and tells the panes below it what room is left.
    """

    def __init__(self, types: TypesView, agents: AgentsView, lower: LowerPanes) -> None:
        super().__init__(id="panes")
        self._types = types
        self._agents = agents
        self._lower = lower
        self._needs = Needs()
        self._session_path: str | None = None
        self._arranged_for: object = None
        self._types_pane = Pane(types, id="types-pane")
        self._agents_pane = AgentsPane(agents)

    def compose(self) -> ComposeResult:
        yield from (self._types_pane, self._agents_pane)

    def on_mount(self) -> None:
        for view in (self._types, self._agents):
            self.watch(view, "state", self.share_out, init=False)
            self.watch(view, "virtual_size", self._follow_folds, init=False)

    def _follow_folds(self) -> None:
        self.call_next(self.share_out)

    def share_out(self) -> None:
        """Size the panes for the window and for their rows."""
        state = self._agents.state
        if self._types.state is not state:
            return  # One of the views has yet to draw this state.
        self._note_needs(state)
        layout = layout_for(*self.app.size, self._needs, types_focused=state.at_types)
        is_read = state.frame is not None and state.frame.progress is None
        is_alone = is_read and state.session is not None and not self._needs.has_subagents
        sums_up = is_alone and layout.has_free_room and state.tab == FIRST_TAB
        arrangement = (layout, sums_up, state.zoomed, self.app.size)
        if arrangement == self._arranged_for:
            return
        self._arranged_for = arrangement
        self._agents.borrowed_width = layout.lent_width
        self._place(layout)
        had_focus = any(view is self.screen.focused for view in self._lower.lists)
        self._lower.choose_panes(sums_up, state.zoomed)
        if had_focus and self.screen.focused not in self._lower.lists and not state.zoomed:
            self.screen.set_focus(self._agents)

    def _note_needs(self, state: ViewState) -> None:
        """Keep the most that this session has needed, so that a fold, a search or a replay moves nothing."""
        path = state.session.path if state.session else None
        if path != self._session_path:
            self._session_path = path
            self._needs = Needs()
        before = self._needs
        self._needs = Needs(
            type_rows=max(before.type_rows, len(self._types.rows)),
            agent_rows=max(before.agent_rows, len(self._agents.rows) if state.session else _WAITING_ROWS),
            task_width=max(before.task_width, self._agents.task_width),
            has_subagents=before.has_subagents or has_subagents(state.session),
            is_live=before.is_live or bool(state.session and state.session.liveness.live),
        )

    def _place(self, layout: ScreenLayout) -> None:
        title = line("Types")
        if layout.types_size == 1:  # Only its title shows.
            title = line(title, (" (tab opens)", "muted"))
        self._types_pane.entitle(title)
        self.set_class(layout.stacked, "stacked")
        self.styles.height = layout.panes_height
        if layout.stacked:
            self._types_pane.styles.width = "1fr"
            self._types_pane.styles.height = layout.types_size
        else:
            self._types_pane.styles.width = layout.types_size
            self._types_pane.styles.height = "1fr"


class AgentsPane(Pane):
    """This pane holds the agents' tree. Its title names the modes that are on."""

    def __init__(self, agents: AgentsView) -> None:
        super().__init__(agents, id="agents-pane")
        self._agents = agents

    def on_mount(self) -> None:
        # The column heads follow the rows, so this hears of a state from the view, once that has drawn it.
        self.watch(self._agents, "state", self._draw_title)

    def on_tree_view_resized(self) -> None:
        self._draw_title()

    def _draw_title(self) -> None:
        self.entitle(_agents_title(self._agents.state), self._agents.heads())


def _agents_title(state: ViewState) -> Text:
    if state.frame is None:
        return line("Agents")
    name = "Timeline" if state.frame.timeline else "Agents"
    notes = [(mode, "note") for mode in _modes(state)]
    return joined([name, *notes])


def _modes(state: ViewState) -> Iterator[str]:
    if state.by_depth:
        yield "by depth"
    if state.order:
        yield f"by {state.order}"
    if state.following:
        yield "following"
    problem = state.problem
    if problem and problem.row == state.agent_row and problem.step in (None, state.open_step):
        yield f"{problem.kind} {problem.number}/{problem.total}"
