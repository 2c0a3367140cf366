"""The one table of reports, and the protocol that each of them meets.

To add a report, work it out in a folder of `agenttop/features`, write a class that meets `Report`,
enter that class in `REPORTS`, and give it a key in `tui/keys.py` with the action `report('NAME')`.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from agenttop.live.frame import Frame
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.widgets.view_state import OpenReport
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.widgets.report_view import ReportPage


@dataclass(frozen=True)
class PageRequest:
    """What a report is asked to show."""

    frame: Frame
    session: Session
    report: OpenReport
    is_wanted: Callable[[], bool]  # Once this returns False, nobody waits for the page, so slow work can stop.

    @property
    def root(self) -> Agent:
        """The agent whose subtree the report is about."""
        return self.session.agents.get(self.report.root, self.session.main)


class Report(Protocol):
    """A report is made once for each session, so it can keep what it has worked out for the next frame."""

    def __init__(self, world: World, frame: Frame) -> None: ...

    def page(self, request: PageRequest) -> ReportPage:
        """Return what to show. This runs in a thread, and may read files."""


@dataclass(frozen=True, kw_only=True)
class ReportEntry:
    """Where a report's class is, and what the key bar offers while the report is open."""

    class_path: str  # A string, so that no report is imported before the first frame.
    key_ids: tuple[str, ...]  # Besides the keys that every report has.
    external_label: str = "pager"  # What `e` does.
    open_label: str = "open"  # What `enter` does while the report has no phrase.

    def create(self, world: World, frame: Frame) -> Report:
        report_class: type[Report] = pkgutil.resolve_name(self.class_path)
        return report_class(world, frame)


REPORTS = {
    "profile": ReportEntry(
        class_path="agenttop.tui.reports.profile:ProfileReport",
        key_ids=("toggle", "regroup", "next_pane"),
        external_label="edit",
    ),
    "files": ReportEntry(
        class_path="agenttop.tui.reports.files:FilesReport",
        key_ids=("toggle", "next_pane"),
    ),
    "trace": ReportEntry(
        class_path="agenttop.tui.reports.trace:TraceReport",
        key_ids=("next_pane",),
        open_label="trace",
    ),
    "matches": ReportEntry(
        class_path="agenttop.tui.reports.matches:MatchesReport",
        key_ids=("trace",),
    ),
}
