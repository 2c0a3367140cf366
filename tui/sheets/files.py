"""`F`: who read and changed which files in the selected subtree."""

from __future__ import annotations

from collections.abc import Callable

from agenttop.live.frame import Frame
from agenttop.model.session import Session
from agenttop.text.lines import line
from agenttop.widgets.report_view import Listing, Sheet
from agenttop.widgets.view_state import Report
from agenttop.world import World


class FileSheets:
    def __init__(self, world: World, frame: Frame, session: Session) -> None:
        pass

    def __call__(self, frame: Frame, session: Session, report: Report, is_wanted: Callable[[], bool]) -> Sheet:
        return Sheet(Listing(title=lambda _: line("Files")))
