"""Jumps to an agent or one of its steps, and remembers the way back."""

from __future__ import annotations

from agenttop.model.agent import WENT_WRONG
from agenttop.model.session import Session
from agenttop.text.items import Place
from agenttop.tui.state import StateOwner
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.inspector import Inspector
from agenttop.widgets.view_state import FIRST_TAB, OpenReport, Problem


class Navigator:
    def __init__(self, owner: StateOwner, agents: AgentsView, inspector: Inspector) -> None:
        self._owner, self._agents, self._inspector = owner, agents, inspector

    def go_to(self, place: Place, back_to: OpenReport | Place | None = None, opens_step: bool = True) -> None:
        state = self._owner.state
        if state.session is None or (agent := state.session.agents.get(place.agent)) is None:
            return
        self._agents.reveal(agent.id)
        index = agent.work.trail.step_at(place.step) if place.step else None
        way_back = (*state.way_back, back_to) if back_to else state.way_back
        self._owner.change(
            source="agents",
            tab=place.tab,
            open_step=index,
            whole=False,
            report=None,
            zoomed=True,
            way_back=way_back,
            following=False,
        )
        if not opens_step:
            self._owner.change(open_step=None)
        self._owner.set_focus(self._inspector.view)
        self._owner.change()

    def enter_step(self) -> None:
        """A spawn leads to its child, and any other step opens."""
        state, step = self._owner.state, self._inspector.activity.step
        below = state.session.children(state.agent) if state.session and state.agent else []
        if (
            state.agent
            and step
            and step.id
            and (child := next((each for each in below if each.call_id == step.id), None))
        ):
            here = Place(agent=state.agent.id, tab="activity", step=step.body)
            self.go_to(Place(agent=child.id, tab="activity" if child.work.trail.count else FIRST_TAB), back_to=here)
        else:
            self.open_step()

    def open_step(self) -> None:
        self._owner.change(open_step=self._inspector.activity.index)
        self._owner.set_focus(self._inspector.view)
        self._owner.change(zoomed=True)

    def turn_step(self, direction: int) -> None:
        state = self._owner.state
        if state.agent and state.open_step is not None:
            self._owner.change(open_step=max(0, min(state.open_step + direction, len(state.agent.work.steps) - 1)))

    def next_problem(self) -> Problem | None:
        """Agents that ask or went wrong, then findings, then failed calls."""
        frame, last = self._owner.state.frame, self._owner.state.problem
        if frame is None or frame.session is None:
            return None
        walks = {
            "problem": [(agent, None) for agent in frame.problems],
            "note": [(agent, None) for agent in frame.noted],
        }
        every = [Problem(kind, *stop, n + 1, len(walk)) for kind, walk in walks.items() for n, stop in enumerate(walk)]
        if not every or (last and (last.step is not None or last.agent == every[-1].agent)):
            calls = _failed_calls(frame.session)
            every += (Problem("failed call", *stop, n + 1, len(calls)) for n, stop in enumerate(calls))
        here = next(
            (n for n, each in enumerate(every) if last and (each.agent, each.step) == (last.agent, last.step)), -1
        )
        return every[(here + 1) % len(every)] if every else None


def _failed_calls(session: Session) -> list[tuple[str, int]]:
    """A spawn whose agent went wrong has had its turn."""
    seen = {agent.call_id for agent in session.agents.values() if agent.status in WENT_WRONG}
    return [
        (agent.id, index)
        for agent in session.agents.values()
        if agent.work.failed_calls
        for index, step in enumerate(agent.work.steps)
        if step.error and not step.cancelled and step.id not in seen
    ]
