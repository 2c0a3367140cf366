"""What `esc` does on the main screen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agenttop.widgets.view_state import FIRST_TAB, OpenReport

if TYPE_CHECKING:
    from agenttop.tui.screens.main import MainScreen


async def step_back(screen: MainScreen) -> None:
    """Undoes one thing, the innermost first."""
    state, in_inspector = screen.state, screen.focused is screen.inspector.view
    if state.report:
        await screen.reporter.come_back() if state.way_back else screen.reporter.close()
    elif state.focus == "find" or (state.find.query and state.find.in_text == in_inspector):
        screen.finder.set("")
        if state.find.in_text:
            screen.focus_on(screen.inspector.view)
        else:
            screen.focus_on(screen.agents, tab=FIRST_TAB, open_step=None)
    elif state.way_back and (state.open_step is None or isinstance(state.way_back[-1], OpenReport)):
        await screen.reporter.come_back()
    elif state.open_step is not None:
        screen.change(open_step=None)
    elif in_inspector or state.focus == "feed":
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
