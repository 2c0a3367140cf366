"""This module arranges the types pane and the agents pane."""

from __future__ import annotations

from collections.abc import Iterator

from textual.app import ComposeResult

from agenttop.text.lines import joined, line
from agenttop.text.styled import Text
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.layout import layout_for
from agenttop.widgets.pane import Pane
from agenttop.widgets.types_view import TypesView
from agenttop.widgets.view_state import Bound, ViewState


class Panes(Bound):
    """This container puts the two panes side by side, or stacks them in a narrow window."""

    def __init__(self, types: TypesView, agents: AgentsView) -> None:
        super().__init__(id="panes")
        self._types_pane = Pane(types, id="types-pane")
        self._agents_pane = AgentsPane(agents)

    def compose(self) -> ComposeResult:
        yield from (self._types_pane, self._agents_pane)

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        if state.source != before.source:
            self.share_out()

    def share_out(self) -> None:
        """Size the panes for the window."""
        layout = layout_for(*self.app.size, types_focused=self.state.source == "types")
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
    if problem and problem.agent == state.agent_row and problem.step in (None, state.open_step):
        yield f"{problem.kind} {problem.number}/{problem.total}"
