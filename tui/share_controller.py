"""Hands what is on show to the clipboard, the editor or the pager."""

from __future__ import annotations

from agenttop.claude.layout import resume_command
from agenttop.tui import external
from agenttop.tui.report_controller import ReportController
from agenttop.tui.state import StateOwner
from agenttop.widgets.inspector import Inspector


class ShareController:
    """Carries out `y`, `i`, `I` and `e`."""

    def __init__(self, owner: StateOwner, inspector: Inspector, reporter: ReportController) -> None:
        self._owner = owner
        self._inspector = inspector
        self._reporter = reporter

    async def copy(self) -> None:
        external.copy(self._owner.app, await self._text_shown())

    def copy_id(self, as_command: bool) -> None:
        """Copy the selected agent's id, or the command that resumes the session."""
        session = self._owner.state.session
        if session is None:
            return
        if as_command:
            external.copy_line(self._owner.app, resume_command(session.id, session.cwd))
        elif agent := session.agents.get(self._agent_at_the_cursor() or ""):
            external.copy_line(self._owner.app, agent.id if agent.parent else session.id)

    def _agent_at_the_cursor(self) -> str | None:
        state = self._owner.state
        view = self._reporter.view
        if state.report is None or view is None:
            return state.agent_row
        if view.item and view.item.place:
            return view.item.place.agent
        return state.report.root

    async def open_outside(self) -> None:
        """Open the selected file in the editor, or else the text on show in the pager."""
        self._owner.change()  # The cursor may have only just moved.
        app = self._owner.app
        view = self._reporter.open_view
        definition = self._owner.state.file_to_edit
        if view and view.item and view.item.file:
            external.edit(app, view.item.file, 1)
        elif view is None and definition:
            external.edit(app, *definition)
        else:
            external.page(app, await self._text_shown())

    async def _text_shown(self) -> str:
        if view := self._reporter.open_view:
            return view.text_shown()
        return await self._inspector.text_shown()
