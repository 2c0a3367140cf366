"""The types and the agents, side by side or stacked."""

from __future__ import annotations

from textual.app import ComposeResult

from agenttop.text.lines import joined, line
from agenttop.text.styled import Text
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.layout import layout_for
from agenttop.widgets.pane import Pane
from agenttop.widgets.types_view import TypesView
from agenttop.widgets.view_state import Bound, ViewState


class Panes(Bound):
    def __init__(self, types: TypesView, agents: AgentsView) -> None:
        super().__init__(id="panes")
        self._types_pane, self._agents_pane = Pane(types, id="types-pane"), AgentsPane(agents)

    def compose(self) -> ComposeResult:
        yield from (self._types_pane, self._agents_pane)

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        if state.source != before.source:
            self.share_out()

    def share_out(self) -> None:
        layout = layout_for(*self.app.size, types_focused=self.state.source == "types")
        self._types_pane.entitle(line("Types", (" (tab opens)" * (layout.types_size == 1), "muted")))
        self.set_class(layout.stacked, "stacked")
        self.styles.height = layout.panes_height
        self._types_pane.styles.width = "1fr" if layout.stacked else layout.types_size
        self._types_pane.styles.height = layout.types_size if layout.stacked else "1fr"


class AgentsPane(Pane):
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
    if (frame := state.frame) is None:
        return line("Agents")
    modes = ["by depth" * state.by_depth, f"by {state.order}" * bool(state.order), "following" * state.following]
    if (problem := state.problem) and problem.agent == state.agent_row and problem.step in (None, state.open_step):
        modes.append(f"{problem.kind} {problem.number}/{problem.total}")
    return joined(["Timeline" if frame.timeline else "Agents", *((mode, "note") for mode in modes)])
