"""Jumps to an agent or one of its steps, and remembers the way back."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.model.agent import WENT_WRONG, Agent
from agenttop.model.session import Session
from agenttop.text.items import Place
from agenttop.tui.state import StateOwner
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.inspector import Inspector
from agenttop.widgets.view_state import FIRST_TAB, LINT_ERROR, OpenReport, Problem


class Navigator:
    """Moves the inspector to agents, steps and problems."""

    def __init__(self, owner: StateOwner, agents: AgentsView, inspector: Inspector) -> None:
        self._owner = owner
        self._agents = agents
        self._inspector = inspector

    def go_to(self, place: Place, back_to: OpenReport | Place | None = None, opens_step: bool = True) -> None:
        """Show a place in the zoomed inspector. `back_to` is where `esc` then leads."""
        state = self._owner.state
        if state.session is None or place.agent not in state.session.agents:
            return
        agent = state.session.agents[place.agent]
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
        """Follow the selected spawn to its child, or open any other step."""
        agent = self._owner.state.agent
        step = self._inspector.activity.step
        child = self._child_spawned_by(step.id) if step and step.id else None
        if agent is None or step is None or child is None:
            self.open_step()
            return
        here = Place(agent=agent.id, tab="activity", step=step.body)
        tab = "activity" if child.work.trail.count else FIRST_TAB
        self.go_to(Place(agent=child.id, tab=tab), back_to=here)

    def _child_spawned_by(self, call_id: str) -> Agent | None:
        state = self._owner.state
        if state.session is None or state.agent is None:
            return None
        return next((child for child in state.session.children(state.agent) if child.call_id == call_id), None)

    def open_step(self) -> None:
        self._owner.change(open_step=self._inspector.activity.index)
        self._owner.set_focus(self._inspector.view)
        self._owner.change(zoomed=True)

    def turn_step(self, direction: int) -> None:
        """Open the next or the previous step."""
        state = self._owner.state
        if state.agent and state.open_step is not None:
            last = len(state.agent.work.steps) - 1
            self._owner.change(open_step=max(0, min(state.open_step + direction, last)))

    def next_problem(self) -> Problem | None:
        """Return where `!` goes next: agents that ask or went wrong, warnings, lint errors, then failed calls.

        Notes on agents follow the lint errors, but only where no agent has a graver problem.
        """
        frame = self._owner.state.frame
        last = self._owner.state.problem
        if frame is None:
            return None
        problems = _row_problems("problem", frame.problems) + _row_problems(LINT_ERROR, frame.faulty_types)
        if not frame.problems:
            problems += _row_problems("note", frame.noted)
        # Failed calls take long to list, so that waits until the user has got to them.
        if frame.session and (not problems or _has_reached_calls(last, problems)):
            problems += _failed_calls(frame.session)
        if not problems:
            return None
        for index, problem in enumerate(problems):
            if last and problem.row == last.row and problem.step == last.step:
                return problems[(index + 1) % len(problems)]
        return problems[0]


def _has_reached_calls(last: Problem | None, row_problems: list[Problem]) -> bool:
    return last is not None and (last.step is not None or last.row == row_problems[-1].row)


def _row_problems(kind: str, rows: Sequence[str]) -> list[Problem]:
    return [Problem(kind, row, None, number, len(rows)) for number, row in enumerate(rows, 1)]


def _failed_calls(session: Session) -> list[Problem]:
    """List the failed calls, but for spawns whose agent went wrong: those have had their turn."""
    visited = {agent.call_id for agent in session.agents.values() if agent.status in WENT_WRONG}
    calls = []
    for agent in session.agents.values():
        if not agent.work.failed_calls:
            continue
        for index, step in enumerate(agent.work.steps):
            if step.error and not step.cancelled and step.id not in visited:
                calls.append((agent.id, index))
    return [
        Problem("failed call", agent_id, index, number, len(calls)) for number, (agent_id, index) in enumerate(calls, 1)
    ]
