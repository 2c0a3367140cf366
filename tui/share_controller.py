"""Hands what is on show to the clipboard, the editor or the pager."""

from __future__ import annotations

from agenttop.claude.layout import resume_command
from agenttop.tui import external
from agenttop.tui.report_controller import ReportController
from agenttop.tui.state import StateOwner
from agenttop.widgets.inspector import Inspector


class ShareController:
    def __init__(self, owner: StateOwner, inspector: Inspector, reporter: ReportController) -> None:
        self._owner, self._inspector, self._reporter = owner, inspector, reporter

    async def copy(self) -> None:
        external.copy(self._owner.app, await self._text_shown())

    def copy_id(self, as_command: bool) -> None:
        app, state = self._owner.app, self._owner.state
        if (session := state.session) and as_command:
            external.copy_line(app, resume_command(session.id, session.cwd))
        elif session and (agent := session.agents.get(self._agent_at_the_cursor() or "")):
            external.copy_line(app, agent.id if agent.parent else session.id)

    def _agent_at_the_cursor(self) -> str | None:
        state, view = self._owner.state, self._reporter.view
        if state.report and view:
            return item.place.agent if (item := view.item) and item.place else state.report.root
        return state.agent_row

    async def open_outside(self) -> None:
        self._owner.change()  # The cursor may have only just moved.
        app, state = self._owner.app, self._owner.state
        report = self._reporter.view if state.report else None
        if report and (item := report.item) and item.file:
            external.edit(app, item.file, 1)
        elif not report and (place := state.file_to_edit):
            external.edit(app, *place)
        else:
            external.page(app, await self._text_shown())

    async def _text_shown(self) -> str:
        report = self._reporter.view if self._owner.state.report else None
        return report.text_shown() if report else await self._inspector.text_shown()
