"""`x`: orders the selected agent and all below it to stop or to pause, or lifts that order."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial

from agenttop.control.obedience import plugin_obeys, why_not_held, why_not_obeyed
from agenttop.control.state import orders
from agenttop.live.frame import Frame
from agenttop.live.monitor import Monitor
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.stop_orders import NO_FOLDER, lack_of_id, order_over, stopping
from agenttop.sessions.pause_orders import branch_order
from agenttop.text import words
from agenttop.text.safe import one_line
from agenttop.tui.guard_installer import install_guard
from agenttop.tui.pause_choice import PauseChoice, pause_choice
from agenttop.tui.screens.confirm import Alternative, ConfirmScreen
from agenttop.tui.state import StateOwner
from agenttop.world import World


class StopAction:
    """Asks the user to confirm, and then gives or lifts a stop order. It installs the guard if need be."""

    def __init__(self, owner: StateOwner, monitor: Monitor, world: World) -> None:
        self._owner = owner
        self._monitor = monitor
        self._world = world

    def run(self) -> None:
        if self._world.is_demo:
            self._tell("In a real session, x stops the selected agent and all below it. The demo runs to its end.")
            return
        self._owner.change()  # The cursor may have only just moved.
        state = self._owner.state
        is_in_tree = not (state.at_types or state.report or state.focus == "feed")
        if is_in_tree and state.frame and state.session and state.agent and not state.frame.replay:
            self._stop_or_lift(state.frame, state.session, state.agent)
        else:
            self._tell("To stop an agent, select it in the live tree.")

    def _stop_or_lift(self, frame: Frame, session: Session, agent: Agent) -> None:
        under_order = order_over(session, agent, frame.orders)
        obstacle = None if under_order else _obstacle_to_stopping(self._world, frame, session, agent)
        if obstacle:
            self._tell(obstacle)
        elif self._world.state is None:
            self._tell(NO_FOLDER)
        elif under_order:
            self._ask_to_lift(self._world.state, session, under_order)
        elif _needs_install(self._world, frame, session):
            self._ask_to_install(self._world.state, frame, session, agent)
        else:
            self._ask_to_stop(self._world.state, frame, session, agent)

    def _ask_to_stop(self, folder: str, frame: Frame, session: Session, agent: Agent) -> None:
        pause = pause_choice(self._world, folder, frame, session, agent)
        at_work = stopping(session, {agent.id})
        count = words.plural(len(at_work), "agent")
        when = "at once" if plugin_obeys(self._world, session.id) else "at its next call"
        question = ConfirmScreen(
            f"Stop {_branch_name(agent)}?",
            f"{count} at work. Each stops {when}, as does any later one, until x lifts the order.",
            verb="stop",
            alternative=Alternative(pause.verb, pause.detail, partial(self._pause, pause, frame, session)),
        )
        self._confirm(question, partial(_give_order, folder, session, agent))

    def _pause(self, choice: PauseChoice, frame: Frame, session: Session) -> None:
        lack = why_not_held(self._world, frame.graph.catalog.settings, session.id)
        if lack and choice.needs_a_holder:
            self._tell(lack)
        else:
            self._change_order(choice.change)

    def _ask_to_install(self, folder: str, frame: Frame, session: Session, agent: Agent) -> None:
        def install_and(change: Callable[[], object]) -> None:
            self._owner.run_worker(self._install_and_order(session, change))

        pause = pause_choice(self._world, folder, frame, session, agent)
        count = words.plural(len(stopping(session, {agent.id})), "agent")
        question = ConfirmScreen(
            f"Install the guard, and stop {_branch_name(agent)}?",
            f"{count} at work. Each stops at its next call. The guard is a hook in this project's "
            ".claude/settings.local.json, and sets no limit. `agenttop guard uninstall` removes it.",
            verb="install and stop",
            alternative=Alternative(pause.verb, pause.detail, partial(install_and, pause.change)),
        )

        def on_answer(is_confirmed: bool | None) -> None:
            if is_confirmed:
                install_and(partial(_give_order, folder, session, agent))

        self._owner.app.push_screen(question, on_answer)

    async def _install_and_order(self, session: Session, change: Callable[[], object]) -> None:
        if fault := await asyncio.to_thread(install_guard, self._world, session.path):
            self._tell(f"Nothing was stopped: {fault}")
            return
        self._change_order(change)

    def _ask_to_lift(self, folder: str, session: Session, agent: Agent) -> None:
        question = ConfirmScreen(
            f"Lift the order to stop {_branch_name(agent)}?",
            "Those that have stopped stay so, unless they are resumed.",
            verb="lift",
        )
        self._confirm(question, partial(orders.lift, folder, session.id, agent.id))

    def _confirm(self, question: ConfirmScreen, change_order: Callable[[], object]) -> None:
        def on_answer(is_confirmed: bool | None) -> None:
            if is_confirmed:
                self._change_order(change_order)

        self._owner.app.push_screen(question, on_answer)

    def _change_order(self, change: Callable[[], object]) -> None:
        try:
            change()
        except OSError as error:
            self._tell(f"The order cannot be changed: {error}")
        self._monitor.refresh()

    def _tell(self, message: str) -> None:
        self._owner.notify(one_line(message), timeout=8, markup=False)


def _give_order(folder: str, session: Session, agent: Agent) -> None:
    orders.give(folder, *branch_order(session, agent))


def _needs_install(world: World, frame: Frame, session: Session) -> bool:
    """A guard that is there but broken is left to the user, since a new one would replace its limits."""
    settings = frame.graph.catalog.settings
    return not (settings.hooks or settings.hooks_off or plugin_obeys(world, session.id))


def _obstacle_to_stopping(world: World, frame: Frame, session: Session, agent: Agent) -> str | None:
    """Say why an order would have no effect, if it would have none."""
    if not session.liveness.live:
        return "This session has ended, so nothing in it runs."
    if _needs_install(world, frame, session):
        return lack_of_id(agent)
    return why_not_obeyed(world, frame.graph.catalog.settings, session.id) or lack_of_id(agent)


def _branch_name(top: Agent) -> str:
    if top.parent:
        return f'"{top.description}" and all below it'
    return "every subagent of this session"
