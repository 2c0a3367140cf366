"""`x`: orders the selected agent and all below it to stop, or lifts that order."""

from __future__ import annotations

from agenttop.control.state import orders
from agenttop.live.monitor import Monitor
from agenttop.model.stop_orders import NO_FOLDER, lack_of_guard, lack_of_id, order_over, stopping
from agenttop.text import words
from agenttop.text.safe import one_line
from agenttop.tui.screens.confirm import ConfirmScreen
from agenttop.tui.state import StateOwner
from agenttop.world import World


def stop_or_lift(owner: StateOwner, monitor: Monitor, world: World) -> None:
    def tell(message: str) -> None:
        owner.notify(one_line(message), timeout=8, markup=False)

    if world.is_demo:
        tell("In a real session, x stops the selected agent and all below it. The demo runs to its end.")
        return
    state_folder = world.state
    owner.change()  # The cursor may have only just moved.
    state = owner.state
    frame, session, agent = state.frame, state.session, state.agent
    if (
        frame is None
        or session is None
        or agent is None
        or state.at_types
        or state.report
        or state.focus == "feed"
        or frame.replay
    ):
        tell("To stop an agent, select it in the live tree.")
        return
    over = order_over(session, agent, frame.orders)
    ended = None if session.liveness.live else "This session has ended, so nothing in it runs."
    obstacle = None if over else lack_of_guard(frame.graph.catalog.settings) or ended or lack_of_id(agent)
    if obstacle or state_folder is None:
        tell(obstacle or NO_FOLDER)
        return
    top, below = over or agent, stopping(session, {agent.id}) - {agent.id}

    def act(is_confirmed: bool | None) -> None:
        try:
            if is_confirmed and over:
                orders.lift(state_folder, session.id, over.id)
            elif is_confirmed:
                orders.give(state_folder, session.id, agent.id, sorted(below))
        except OSError as error:
            tell(f"The order cannot be changed: {error}")
        monitor.refresh()

    whom = f'"{top.description}" and all below it' if top.parent else "every subagent of this session"
    if over:
        question = f"Lift the order to stop {whom}?", "Those that have stopped stay so, unless they are resumed."
    else:
        at_work = words.plural(len(stopping(session, {agent.id})), "agent")
        question = (
            f"Stop {whom}?",
            f"{at_work} at work. Each stops at its next call, as does any later one, until x lifts the order.",
        )
    owner.app.push_screen(ConfirmScreen(*question, verb="lift" if over else "stop"), act)
