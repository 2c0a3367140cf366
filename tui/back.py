"""What `esc` does on the main screen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agenttop.widgets.view_state import FIRST_TAB, OpenReport, ViewState

if TYPE_CHECKING:
    from agenttop.tui.screens.main import MainScreen


async def step_back(screen: MainScreen) -> None:
    """Undo one thing, the innermost first."""
    state = screen.state
    if state.report and state.way_back:
        await screen.reporter.come_back()
    elif state.report:
        screen.reporter.close()
    elif _is_in_search(screen):
        _end_search(screen)
    elif _can_jump_back(state):
        await screen.reporter.come_back()
    else:
        await _step_out(screen)


def _is_in_search(screen: MainScreen) -> bool:
    """Return whether the user is typing a search, or is in the pane that was searched."""
    state = screen.state
    if state.focus == "find":
        return True
    is_in_inspector = screen.focused is screen.inspector.view
    return bool(state.find.query) and state.find.in_text == is_in_inspector


def _end_search(screen: MainScreen) -> None:
    was_in_text = screen.state.find.in_text
    screen.finder.set("")
    if was_in_text:
        screen.focus_on(screen.inspector.view)
    else:
        screen.focus_on(screen.agents, tab=FIRST_TAB, open_step=None)


def _can_jump_back(state: ViewState) -> bool:
    """An open step closes first, unless a report led straight to it."""
    if not state.way_back:
        return False
    return state.open_step is None or isinstance(state.way_back[-1], OpenReport)


async def _step_out(screen: MainScreen) -> None:
    """Leave the step, the pane, the tab, the timeline, the search or replay, and at last the session."""
    state = screen.state
    if state.open_step is not None:
        screen.change(open_step=None)
    elif screen.focused is screen.inspector.view or state.focus == "feed":
        screen.focus_on(screen.types if state.source == "types" else screen.agents, zoomed=False)
    elif state.tab != FIRST_TAB:
        screen.change(tab=FIRST_TAB)
    elif state.timeline:
        screen.action_timeline()
    elif state.find.query or state.replay_at is not None or not state.from_board:
        screen.finder.set("")
        screen.replayer.leave()
    else:
        await screen.app.run_action("board(False)")
